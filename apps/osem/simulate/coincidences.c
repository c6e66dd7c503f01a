#include "coincidences.h"

#include "osem/files/npy.h"

#include <math.h>
#include <string.h>

bool coincidences_are_timed(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".safir") == 0;
}

static bool write_word(output *file, uint64_t word)
{
    unsigned char bytes[sizeof word];
    for (size_t k = 0; k < sizeof word; k++)
        bytes[k] = (unsigned char)(word >> 8 * k);
    return output_write(file, bytes, sizeof bytes);
}

static bool write_time(output *file, uint64_t milliseconds)
{
    return write_word(file, UINT64_C(1) << 63 | milliseconds);
}

/* Both rings in 8 bits each, then both detectors in 16; bit 62 marks a delayed event. A time goes
 * before the first event of each millisecond. */
static bool write_safir(output *file, const phantom *object, const coincidence *event,
                        uint64_t *last_time)
{
    uint64_t word = (uint64_t)(event->kind == KIND_DELAYED) << 62;
    for (int end = 0; end < 2; end++) {
        uint64_t crystal = event->crystals[end];
        word |= crystal / object->ring_size << 8 * end;
        word |= crystal % object->ring_size << (16 + 16 * end);
    }
    uint64_t time = (uint64_t)(1000 * event->time);
    bool ok = time == *last_time || write_time(file, time);
    *last_time = time;
    return ok && write_word(file, word);
}

static bool write_end_points(output *file, const phantom *object, const coincidence *event)
{
    float ends[2][3];
    for (int end = 0; end < 2; end++)
        phantom_crystal(object, event->crystals[end], ends[end]);
    return output_write(file, ends, sizeof ends);
}

static bool start_column(output *file, uint64_t rows)
{
    return !file->stream || npy_write_header(file, rows, 1);
}

static bool extend_column(output *file, float value)
{
    return !file->stream || output_write(file, &value, sizeof value);
}

static bool write_efficiencies(output *file, const photon_tracker *tracker)
{
    uint32_t count = phantom_crystal_count(tracker->decays.object);
    return !file->stream || (npy_write_header(file, count, 1) &&
                             output_write(file, tracker->efficiencies, count * sizeof(float)));
}

bool coincidences_write(acquisition *scan, const coincidence_files *files)
{
    static const char safir_header[32] = "SAFIR CListModeData";
    const phantom *object = scan->scan->object;
    uint64_t prompts = scan->scan->count;
    output *events = files->events;
    bool timed = coincidences_are_timed(events->path);
    bool ok = write_efficiencies(files->efficiencies, &scan->tracker) &&
              start_column(files->tof, prompts) && start_column(files->kinds, prompts);
    if (timed)
        ok = ok && output_write(events, safir_header, sizeof safir_header) && write_time(events, 0);
    else
        ok = ok && npy_write_header(events, prompts, 6);

    uint64_t last_time = 0;
    while (ok && !acquisition_is_over(scan)) {
        coincidence event;
        ok = acquisition_next(scan, &event) &&
             (!timed || write_safir(events, object, &event, &last_time));
        if (ok && event.kind != KIND_DELAYED)
            ok = (timed || write_end_points(events, object, &event)) &&
                 extend_column(files->tof, (float)event.tof) &&
                 extend_column(files->kinds,
                               event.kind == KIND_RANDOM ? -1 : (float)event.scatterings);
    }

    /* The last time tells a reader how long the scan was. */
    return ok && (!timed || write_time(events, (uint64_t)ceil(1000 * scan->clock.duration)));
}
