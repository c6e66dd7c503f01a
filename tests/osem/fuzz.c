/* A libFuzzer target for every parser of skelter-osem. An input is a letter that says what it is,
 * a file, and optionally SEPARATOR and the binary file that a header describes.
 *
 * The kernels that decode records are compiled here as C, so that the sanitizers watch them too. */
#include "fuzz/target.h"
#include "osem/checkpoint.h"
#include "osem/events/reader.h"
#include "osem/files/voxels.h"

#include <limits.h>
#include <math.h>

/* What OpenCL C has and C lacks. */
#define __global
#define real double
#define as_uint(value) LOAD(uint32_t, &(float){value})
#define as_float(bits) LOAD(float, &(uint32_t){bits})
#define ldexp ldexpf
typedef unsigned char uchar;

#include "osem/decode/kernels/classify.cl"
#include "osem/decode/kernels/formats.cl"

#define SEPARATOR "@@@@"

enum { MAX_EVENTS = 64, LMDAT = 5 };

static void put(const char *path, const void *data, size_t size)
{
    /* Truncating a file makes some file systems wait for the disk. */
    (void)remove(path);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "files are written");
}

/* Building the mMR takes longer than a whole run. */
static const scanner *scanner_for(const reader *file)
{
    static scanner mmr;
    static scanner map;
    if (mmr.kind == SCANNER_NONE) {
        static const char rows[] = "0 0 0 -9 0 0\n0 1 0 9 0 0\n1 0 1 0 9 1\n";
        put("map.txt", rows, strlen(rows));
        require(scanner_open("mmr", &mmr) && scanner_open("map.txt", &map), "scanners open");
    }
    return file->format == &mmr_format ? &mmr : &map;
}

static void decode_part(const reader *file, const uint64_t *part, size_t count)
{
    const scanner *machine = file->scanner;
    scanner_tables tables = {scanner_table_sizes(machine), (const float *)machine->crystals,
                             (const uint *)machine->sinogram, (const uint *)machine->ring_pairs,
                             (const ulong *)machine->addresses};
    castor_units units = {file->duration, file->tof_range, MM_PER_PS};
    for (uint k = 0; k < count; k++) {
        const uchar *record = record_at(part, &file->layout, k);
        if (classify(record, &file->layout, &(ulong){0}) == RECORD_OTHER)
            continue;
        decoded_record out = decode_record(record, &file->layout, &tables, units);
        check_event(&out);
        if (out.fault.cause != FAULT_NONE)
            continue;
        const skl_pet_event *event = &out.event;
        for (int axis = 0; axis < 3; axis++)
            require(isfinite(event->from[axis]) && isfinite(event->to[axis]), "ends are finite");
        require(isfinite(event->tof) && event->multiplicative >= 0 && event->additive >= 0,
                "terms are in range");
    }
}

static bool read_events(reader_request request, const double *frame)
{
    reader file = {0};
    uint64_t *part = NULL;
    bool ok = reader_open("first", request, &file) &&
              reader_set_scanner(&file, scanner_for(&file)) &&
              (!frame || reader_set_frame(&file, frame));
    if (ok) {
        /* There is just the room that the devices' parts have, so that an overrun shows. */
        uint64_t most = MAX_EVENTS * file.min_record_length;
        uint64_t length = file.length < most ? file.length : most;
        size_t count = (length + file.min_record_length - 1) / file.min_record_length;
        part = allocate(PART_HEADER_WORDS * sizeof *part + count * file.layout.size, 1, "records");
        ok = part && reader_load(&file, 0, length, part + PART_HEADER_WORDS, &count);
        if (ok)
            decode_part(&file, part, count);
    }
    free(part);
    reader_close(&file);
    return ok;
}

static bool read_scanner(void)
{
    scanner machine;
    bool ok = scanner_open("first", &machine);
    require(!ok || (machine.crystal_count >= 2 && isfinite(machine.inner_radius)),
            "a scanner has crystals");
    scanner_close(&machine);
    return ok;
}

static bool read_image(void)
{
    float values[24];
    volume image;
    bool ok = volume_read("first", &image) &&
              volume_copy_to_grid(&image, &(skl_pet_grid){{2, 3, 4}, {1, 1, 1}, {0}}, values);
    free(image.values);
    return ok;
}

static bool names_another_file(const char *path)
{
    input file;
    bool found =
        input_open(&file, path) && (castor_format.recognise(&file) || mmr_format.recognise(&file) ||
                                    interfile_recognise(&file) || yrt_recognise(&file));
    input_close(&file);
    return found;
}

static bool parse(uint8_t kind)
{
    float values[2][24];
    switch (kind) {
    case 'S':
        return read_scanner();
    case 'V':
        return read_image();
    case 'C':
        return checkpoint_load(
                   "first", &(checkpoint_digests){0}, 1,
                   &(checkpoint){.voxels = 24, .sensitivity = values[0], .image = values[1]},
                   &(int){0}) == CHECKPOINT_LOADED;
    case 'F':
        return read_events((reader_request){.format = READER_RECOGNISE}, (double[]){0.001, 2});
    case 'x':
    case 'y':
    case 'z':
        return read_events((reader_request){.format = LMDAT, .lmdat_fields = kind - 'w'}, NULL);
    default:
        return read_events(
            (reader_request){.format = kind >= '0' && kind <= '5' ? kind - '0' : READER_RECOGNISE},
            NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const uint8_t *end = data + size;
    const uint8_t *separator = memmem(data + 1, size - 1, SEPARATOR, strlen(SEPARATOR));
    const uint8_t *second = separator ? separator + strlen(SEPARATOR) : end;
    put("first", data + 1, (size_t)((separator ? separator : end) - data - 1));
    put("first.lut", second, (size_t)(end - second));

    /* A mutated header must not lead to a file elsewhere. */
    if (memchr(data, '/', (size_t)(second - data)) && names_another_file("first"))
        return 0;
    failure_describe("%s", "");
    require(parse(data[0]) || *failure_message(), "a failure has a message");
    return 0;
}
