/* Writes what skelter-osem's readers make of a file to standard output, as float32. It starts
 * neither MPI nor a device, so that a test takes milliseconds. */
#include "common/command_line.h"
#include "osem/events/cursor.h"
#include "osem/files/volume.h"

#include <stdlib.h>

enum { EVENTS, CRYSTALS, VOLUME };
enum { BATCH = 1000 };

typedef struct {
    int what, format;
    const char *path, *scanner, *columns[COLUMN_COUNT];
    double frame[2];
    bool has_frame;
    uint64_t first, stride;
} request;

static bool put(const void *data, size_t count, size_t size)
{
    return fwrite(data, size, count, stdout) == count || FAIL("cannot write");
}

static bool dump_events(const request *asked)
{
    reader file = {0};
    scanner machine = {0};
    census index = {0};
    cursor events = {0};
    bool ok = reader_open(asked->path, asked->format, &file);
    const char *name = asked->scanner ? asked->scanner : file.default_scanner;
    ok = ok && (!name || scanner_open(name, &machine)) && reader_set_scanner(&file, &machine) &&
         (!asked->has_frame || reader_set_frame(&file, asked->frame)) &&
         census_open(&index, &file, asked->has_frame ? asked->frame : NULL) &&
         census_count(&index, 0, file.block_count) && census_conclude(&index) &&
         cursor_open(&events, &index, asked->columns, false);
    for (uint64_t k = asked->first; ok && k < index.used; k += BATCH * asked->stride) {
        engine_event batch[BATCH];
        uint64_t left = (index.used - k - 1) / asked->stride + 1;
        size_t count = left < BATCH ? left : BATCH;
        ok = cursor_read(&events, k, asked->stride, count, batch) &&
             put(batch, count, sizeof *batch);
    }
    cursor_close(&events);
    census_close(&index);
    scanner_close(&machine);
    reader_close(&file);
    return ok;
}

static bool dump_crystals(const char *name)
{
    scanner machine;
    bool ok = scanner_open(name, &machine) &&
              put(machine.crystals, machine.crystal_count, sizeof *machine.crystals);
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

int main(int argc, char **argv)
{
    request asked = {.format = READER_RECOGNISE, .stride = 1};
    const command_option options[] = {
        {"WHAT", "events|crystals|volume", "", .choice = &asked.what, .required = true},
        {"FILE", NULL, "", .text = &asked.path, .required = true},
        {"--format", READER_FORMAT_NAMES, "", .choice = &asked.format},
        {"--scanner", "FILE", "", .text = &asked.scanner},
        {"--frame", "START:END", "", .real = asked.frame, .count = 2, .given = &asked.has_frame},
        {"--tof", "FILE", "", .text = &asked.columns[COLUMN_TOF]},
        {"--multiplicative", "FILE", "", .text = &asked.columns[COLUMN_MULTIPLICATIVE]},
        {"--additive", "FILE", "", .text = &asked.columns[COLUMN_ADDITIVE]},
        {"--first", "N", "", .integer = &asked.first},
        {"--stride", "N", "", .integer = &asked.stride, .positive = true},
        {0},
    };
    command_line_parse(&(command_line){"dump", "WHAT FILE", "", options, NULL}, argc, argv);
    bool ok = asked.what == EVENTS     ? dump_events(&asked)
              : asked.what == CRYSTALS ? dump_crystals(asked.path)
                                       : dump_volume(asked.path);
    if (!ok)
        (void)fprintf(stderr, "%s\n", failure_message());
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
