#include "checkpoint.h"

#include "common/output.h"
#include "files/input.h"

#include <inttypes.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1 };

static const char magic[8] = "SKLOSEM\n";

typedef struct {
    char magic[8];
    uint64_t version;
    checkpoint_digests digests;
    uint64_t voxels, steps;
} header;

static uint64_t checksum(const header *start, const checkpoint *state)
{
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    XXH3_64bits_update(&hash, start, sizeof *start);
    XXH3_64bits_update(&hash, state->sensitivity, state->voxels * sizeof(float));
    XXH3_64bits_update(&hash, state->image, state->voxels * sizeof(float));
    return XXH3_64bits_digest(&hash);
}

bool checkpoint_save(const char *path, const checkpoint *state)
{
    header start = {"", FORMAT_VERSION, state->digests, state->voxels, state->steps};
    memcpy(start.magic, magic, sizeof magic);
    uint64_t sum = checksum(&start, state);
    size_t size = state->voxels * sizeof(float);
    output file;
    bool ok = output_open(&file, path) && output_write(&file, &start, sizeof start) &&
              output_write(&file, state->sensitivity, size) &&
              output_write(&file, state->image, size) && output_write(&file, &sum, sizeof sum) &&
              output_commit(&file);
    output_discard(&file);
    return ok;
}

static bool refuse(const input *file, const char *cause)
{
    return FAIL("the checkpoint %s %s; remove it to start again", file->path, cause);
}

static bool read_header(const input *file, header *start)
{
    if (!input_starts_with(file, magic, sizeof magic))
        return FAIL("%s exists and is not a checkpoint; give --checkpoint another name",
                    file->path);
    if (file->size < sizeof *start || !input_read(file, 0, sizeof *start, start))
        return refuse(file, "is cut short");
    return start->version == FORMAT_VERSION ||
           FAIL("the checkpoint %s has version %" PRIu64 ", and this release reads version %d",
                file->path, start->version, FORMAT_VERSION);
}

static bool read_state(const input *file, const header *start, checkpoint *state)
{
    uint64_t sum = 0;
    size_t size = state->voxels * sizeof(float);
    if (file->size != sizeof *start + 2 * size + sizeof sum)
        return refuse(file, "is cut short or damaged");
    if (!input_read(file, sizeof *start, size, state->sensitivity) ||
        !input_read(file, sizeof *start + size, size, state->image) ||
        !input_read(file, sizeof *start + 2 * size, sizeof sum, &sum))
        return false;
    if (sum != checksum(start, state))
        return refuse(file, "is damaged: its checksum is wrong");
    state->digests = start->digests;
    state->steps = start->steps;
    return true;
}

static checkpoint_outcome find_digests(const checkpoint_digests *found,
                                       const checkpoint_digests *accepted, int count, int *match)
{
    bool same_input = false;
    for (*match = 0; *match < count; ++*match) {
        if (accepted[*match].input != found->input)
            continue;
        if (accepted[*match].options == found->options)
            return CHECKPOINT_LOADED;
        same_input = true;
    }
    return same_input ? CHECKPOINT_OTHER_OPTIONS : CHECKPOINT_OTHER_INPUT;
}

checkpoint_outcome checkpoint_load(const char *path, const checkpoint_digests *accepted, int count,
                                   checkpoint *state, int *match)
{
    input file;
    if (!input_open(&file, path))
        return CHECKPOINT_UNUSABLE;
    header start;
    checkpoint_outcome outcome = CHECKPOINT_UNUSABLE;
    if (read_header(&file, &start)) {
        if (start.voxels != state->voxels)
            outcome = CHECKPOINT_OTHER_OPTIONS;
        else if (read_state(&file, &start, state))
            outcome = find_digests(&state->digests, accepted, count, match);
    }
    if (outcome == CHECKPOINT_OTHER_INPUT)
        (void)refuse(&file, "was made from other input");
    if (outcome == CHECKPOINT_OTHER_OPTIONS)
        (void)refuse(&file, "was made with other options");
    input_close(&file);
    return outcome;
}
