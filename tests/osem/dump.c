/* Tells what skelter-osem's readers and decoder make of files.
 *
 * It serves one request after another, since starting MPI and the devices takes far longer than a
 * test. A request is a line in the file that it is given: a folder and the words of a command, with
 * tabs between them. The answer on standard output is a line "STATUS BYTES", and then so many
 * bytes: the values for a status of 0, and otherwise the message. */
#include "common/job.h"
#include "osem/files/volume.h"
#include "osem/scan.h"

#include <stdlib.h>
#include <unistd.h>

enum { EVENTS, REPLAYED, SAMPLE, DIGEST, ROWS, DELAYED, LAST_CHUNK, CRYSTALS, NORMALS, VOLUME };
enum { MAX_LINE = 8192, MAX_WORDS = 64 };

static skl_context *context;
static FILE *answer;

static bool put(const void *data, size_t count, size_t size)
{
    return fwrite(data, size, count, answer) == count || FAIL("cannot write");
}

static bool put_vector(skl_vector *vector, size_t size)
{
    uint64_t count = skl_vector_length(vector);
    void *values = allocate(count, size, "a chunk");
    bool ok = all_ok(values != NULL) && skelter_ok(skl_vector_read(vector, 0, count, values)) &&
              put(values, count, size);
    free(values);
    return ok;
}

/* The state says what is asked for. */
static bool put_chunk(void *state, const decoded_events *chunk)
{
    int what = *(int *)state;
    return what == EVENTS ? put_vector(chunk->events, sizeof(skl_pet_event))
           : what == ROWS ? put_vector(chunk->crystals, sizeof(uint32_t[2]))
                          : true;
}

static bool put_sample(const scan *data)
{
    skl_pet_event *events = NULL;
    size_t count = 0;
    bool ok = scan_sample(data, &events, &count) && put(events, count, sizeof *events);
    free(events);
    return ok;
}

static bool put_selection(decoder *events, const event_selection *wanted)
{
    decoded_events chunk;
    bool ok = decoder_decode(events, wanted, &chunk) && put_chunk(&(int){EVENTS}, &chunk);
    decoded_events_free(&chunk);
    return ok;
}

static bool put_delayed(scan *data, const settings *given)
{
    event_selection wanted = {RECORD_DELAYED, .frame = given->has_frame ? &data->frame : NULL};
    record_totals totals = {0};
    bool ok = true;
    for (uint64_t number = 0; ok && number < data->events.input.chunk_count; number++)
        ok = decoder_load(&data->events, number, number + 1, &totals) &&
             put_selection(&data->events, &wanted);
    return ok;
}

/* Of a file whose records are all prompts, without the minutes that billions of them take. */
static bool put_last_chunk(scan *data, const settings *given)
{
    decoder *events = &data->events;
    decoder_settings wanted = {0};
    memcpy(wanted.columns, given->columns, sizeof wanted.columns);
    if (!decoder_open(events, context, &data->file, &wanted))
        return false;
    uint64_t last = events->input.chunk_count - 1;
    record_totals totals = {.prompts = last * events->input.devices * events->input.part_length};
    return decoder_load(events, last, last + 1, &totals) &&
           put_selection(events, &(event_selection){.kind = RECORD_PROMPT});
}

static bool dump_scan(int what, settings *given)
{
    scan data = {0};
    given->checkpoint = what == DIGEST ? "state" : NULL;
    bool ok = all_ok(scan_open(&data, given) && reader_set_scanner(&data.file, &data.machine)) &&
              (what == LAST_CHUNK ? put_last_chunk(&data, given)
                                  : scan_read(&data, context, given, put_chunk, &what)) &&
              (what != REPLAYED || scan_replay(&data, put_chunk, &(int){EVENTS})) &&
              (what != SAMPLE || put_sample(&data)) &&
              (what != DIGEST || put(&data.digest, 1, sizeof data.digest)) &&
              (what != DELAYED || put_delayed(&data, given));
    scan_close(&data);
    return ok;
}

static bool dump_scanner(int what, const char *name)
{
    scanner machine;
    bool ok = scanner_open(name, &machine) &&
              (what == CRYSTALS || machine.normals || FAIL("%s has no normals", name)) &&
              put(what == CRYSTALS ? machine.crystals : machine.normals, machine.crystal_count,
                  sizeof *machine.crystals);
    scanner_close(&machine);
    return ok;
}

/* The affine, then the values. */
static bool dump_volume(const char *path)
{
    volume image;
    bool ok = volume_read(path, &image);
    for (int k = 0; ok && k < 12; k++)
        ok = put(&(float){(float)image.affine[k / 4][k % 4]}, 1, sizeof(float));
    ok = ok && put(image.values, voxel_count(image.size), sizeof(float));
    free(image.values);
    return ok;
}

static bool serve(char *line)
{
    char *words[MAX_WORDS + 1] = {0};
    int count = 0, what = EVENTS;
    for (char *word = strtok(line, "\t\n"); word && count < MAX_WORDS; word = strtok(NULL, "\t\n"))
        words[count++] = word;
    settings given = {.format = READER_RECOGNISE};
    const command_option options[] = {
        {"WHAT", "events|replayed|sample|digest|rows|delayed|last-chunk|crystals|normals|volume",
         "", .choice = &what, .required = true},
        {"FILE", NULL, "", .text = &given.events, .required = true},
        {"--format", READER_FORMAT_NAMES, "", .choice = &given.format},
        {"--lmdat-fields", LMDAT_FIELD_NAMES, "", .choice = &given.lmdat_fields},
        {"--lmdat-window", "PS", "", .real = &given.lmdat_window},
        {"--scanner", "FILE", "", .text = &given.scanner},
        {"--frame", "START:END", "", .real = given.frame, .count = 2, .given = &given.has_frame},
        {"--tof", "FILE", "", .text = &given.columns[TERM_TOF]},
        {"--multiplicative", "FILE", "", .text = &given.columns[TERM_MULTIPLICATIVE]},
        {"--additive", "FILE", "", .text = &given.columns[TERM_ADDITIVE]},
        {"--event-memory", "BYTES", "", .integer = &given.event_memory},
        {0},
    };
    command_line_parse(&(command_line){"dump", "WHAT FILE", "", options, NULL}, count, words);
    if (chdir(words[0]) != 0)
        abort();
    return what == CRYSTALS || what == NORMALS ? dump_scanner(what, given.events)
           : what == VOLUME                    ? dump_volume(given.events)
                                               : dump_scan(what, &given);
}

static bool receive(FILE *requests, char line[MAX_LINE])
{
    if (job_rank() == 0 && !fgets(line, MAX_LINE, requests))
        *line = '\0';
    return mpi_ok(MPI_Bcast(line, MAX_LINE, MPI_CHAR, 0, MPI_COMM_WORLD)) && *line;
}

int main(int argc, char **argv)
{
    if (argc != 2 || skl_init(MPI_COMM_WORLD, "errors=defer", &context) != SKL_OK)
        abort();
    FILE *requests = job_rank() == 0 ? fopen(argv[1], "r") : NULL;
    if (job_rank() == 0 && !requests)
        abort();
    for (char line[MAX_LINE] = ""; receive(requests, line);) {
        char *bytes = NULL;
        size_t size = 0;
        answer = open_memstream(&bytes, &size);
        bool ok = answer && serve(line);
        if (!answer || fclose(answer) != 0)
            abort();
        size = ok ? size : strlen(failure_message());
        if (job_rank() == 0 && (printf("%d %zu\n", !ok, size) < 0 ||
                                fwrite(ok ? bytes : failure_message(), 1, size, stdout) != size ||
                                fflush(stdout) != 0))
            abort();
        free(bytes);
    }
    if (requests)
        (void)fclose(requests);
    return job_finish("dump", skelter_ok(skl_finalize(context)), EXIT_FAILURE);
}
