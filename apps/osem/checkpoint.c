#include "checkpoint.h"

#include "common/output.h"
#include "files/input.h"

#include <inttypes.h>
#include <xxhash.h>

enum { WITHOUT_FRAMES = 1, WITH_FRAMES = 2 }; /* the versions */

static const char magic[8] = "SKLOSEM\n";

typedef struct {
    char magic[8];
    uint64_t version;
    checkpoint_digests digests;
    uint64_t voxels, steps;
    uint64_t finished_count; /* in version 2 */
} header;

static size_t header_size(const header *start)
{
    return start->version == WITH_FRAMES ? sizeof *start : offsetof(header, finished_count);
}

static uint64_t checksum(const header *start, const checkpoint *state)
{
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    XXH3_64bits_update(&hash, start, header_size(start));
    XXH3_64bits_update(&hash, state->sensitivity, state->voxels * sizeof(float));
    XXH3_64bits_update(&hash, state->image, state->voxels * sizeof(float));
    XXH3_64bits_update(&hash, state->finished,
                       start->finished_count * state->voxels * sizeof(float));
    return XXH3_64bits_digest(&hash);
}

bool checkpoint_save(const char *path, const checkpoint *state)
{
    header start = {"",
                    state->finished_count > 0 ? WITH_FRAMES : WITHOUT_FRAMES,
                    state->digests,
                    state->voxels,
                    state->steps,
                    state->finished_count};
    memcpy(start.magic, magic, sizeof magic);
    uint64_t sum = checksum(&start, state);
    size_t size = state->voxels * sizeof(float);
    output file;
    bool ok = output_open(&file, path) && output_write(&file, &start, header_size(&start)) &&
              output_write(&file, state->sensitivity, size) &&
              output_write(&file, state->image, size) &&
              (start.finished_count == 0 ||
               output_write(&file, state->finished, start.finished_count * size)) &&
              output_write(&file, &sum, sizeof sum) && output_commit(&file);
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
    start->finished_count = start->version == WITH_FRAMES ? start->finished_count : 0;
    return start->version == WITHOUT_FRAMES || start->version == WITH_FRAMES ||
           FAIL("the checkpoint %s has version %" PRIu64
                ", and this release reads up to version %d",
                file->path, start->version, WITH_FRAMES);
}

static bool read_state(const input *file, const header *start, checkpoint *state)
{
    uint64_t sum = 0;
    size_t size = state->voxels * sizeof(float), first = header_size(start);
    size_t finished_size = start->finished_count * size;
    if (file->size != first + 2 * size + finished_size + sizeof sum)
        return refuse(file, "is cut short or damaged");
    if (!input_read(file, first, size, state->sensitivity) ||
        !input_read(file, first + size, size, state->image) ||
        !input_read(file, first + 2 * size, finished_size, state->finished) ||
        !input_read(file, file->size - sizeof sum, sizeof sum, &sum))
        return false;
    if (sum != checksum(start, state))
        return refuse(file, "is damaged: its checksum is wrong");
    state->digests = start->digests;
    state->steps = start->steps;
    state->finished_count = start->finished_count;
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
        if (start.voxels != state->voxels ||
            (start.finished_count > 0 && start.finished_count >= state->frame_count))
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
