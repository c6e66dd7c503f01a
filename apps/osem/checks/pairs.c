/* Whether the scan records the pairs of crystals that a computed sensitivity counts. */
#include "evidence.h"

#include <xxhash.h>

static double axial_difference(const skl_pet_event *event)
{
    return fabs((double)event->to[2] - event->from[2]);
}

bool draw_pair(const evidence *found, uint64_t number, skl_pet_event *pair)
{
    const scanner *machine = &found->input.data->machine;
    uint64_t bits = XXH3_64bits(&number, sizeof number);
    uint32_t one = (uint32_t)bits, other = (uint32_t)(bits >> 32);
    uint32_t rows[2] = {one % machine->crystal_count, other % machine->crystal_count};
    /* A scanner with rings lists its pairs, as a pair of rings and a pair of detectors. */
    for (int end = 0; machine->ring_size > 0 && end < 2; end++)
        rows[end] = machine->ring_pairs[one % machine->ring_pair_count][end] * machine->ring_size +
                    machine->detector_pairs[other % machine->detector_pair_count][end];
    memcpy(pair->from, machine->crystals[rows[0]], sizeof pair->from);
    memcpy(pair->to, machine->crystals[rows[1]], sizeof pair->to);
    if (rows[0] == rows[1] || axial_difference(pair) > found->axial.limit + 1e-3)
        return false;
    return machine->min_angle == 0 ||
           machine->min_angle - 1e-4 <=
               (machine->azimuths
                    ? angle_between(machine->azimuths[rows[0]], machine->azimuths[rows[1]])
                    : angle_between(azimuth_of(pair->from), azimuth_of(pair->to)));
}

/* The rings' spacing, or a gap between blocks. */
static double widest_axial_gap(const scanner *machine)
{
    box crystals = box_of_crystals(machine);
    enum { BINS = 4096 };
    bool occupied[BINS + 1] = {false};
    double width = box_side(&crystals, 2) / BINS;
    for (uint32_t row = 0; width > 0 && row < machine->crystal_count; row++)
        occupied[(int)((machine->crystals[row][2] - crystals.low[2]) / width)] = true;
    int widest = 0;
    for (int bin = 0, last = 0; bin <= BINS; bin++) {
        widest = bin - last > widest ? bin - last : widest;
        last = occupied[bin] ? bin : last;
    }
    return widest * width;
}

/* Whether the events' axial differences end at `max_seen` because of a limit.
 *
 * Photons are emitted in all directions alike. So if a line is recorded, steeper ones through
 * the same point are too, until one end runs off the scanner. A source near one end of the
 * scanner thus has no steep events either, but its steepest ones touch that end. If a limit cuts
 * them off instead, many of the steepest have room at both ends to be much steeper. */
static bool is_cut_off(const check_input *input, const axial_range *range)
{
    box crystals = box_of_crystals(&input->data->machine);
    double much_steeper = 1.2 * range->max_seen + 1.01 * range->gap;
    size_t with_room = 0, steep = 0;
    for (size_t k = 0; k < input->count; k++) {
        const skl_pet_event *event = &input->events[k];
        if (axial_difference(event) >= 0.85 * range->max_seen) {
            double room = fmin(crystals.high[2] - fmaxf(event->from[2], event->to[2]),
                               fminf(event->from[2], event->to[2]) - crystals.low[2]);
            double possible = fmin(axial_difference(event) + 2 * room, range->stated_limit);
            steep++;
            with_room += possible > much_steeper;
        }
    }
    return with_room >= MIN_EVENTS && 10 * with_room >= steep;
}

axial_range measure_axial_range(const check_input *input)
{
    const scanner *machine = &input->data->machine;
    axial_range range = {.stated_limit = INFINITY, .limit = INFINITY};
    if (machine->kind == SCANNER_NONE)
        return range;
    if (machine->max_axial_difference > 0)
        range.stated_limit = machine->max_axial_difference;
    else if (machine->kind == SCANNER_MMR)
        range.stated_limit = MMR_MAX_RING_DIFFERENCE * MMR_RING_PITCH;
    range.gap = widest_axial_gap(machine);
    for (size_t k = 0; k < input->count; k++)
        range.max_seen = fmax(range.max_seen, axial_difference(&input->events[k]));
    range.is_cut_off = is_cut_off(input, &range);
    range.limit = range.is_cut_off ? range.max_seen : range.stated_limit;
    return range;
}

/* Either mismatch matters only if the sensitivity is computed from the stated limit. */
static void check_axial_range(const evidence *found)
{
    const check_input *input = &found->input;
    const axial_range *range = &found->axial;
    if (!input->given->computes_sensitivity)
        return;
    size_t beyond = 0;
    for (size_t k = 0; k < input->count; k++)
        beyond += axial_difference(&input->events[k]) > range->stated_limit + 1e-3;
    double advised = ceil(range->max_seen * 100 - 1e-3) / 100;
    if (share_of_sample(found, beyond) > 0.02)
        warn("%.0f%% of the events have ends more than %g mm apart along z, which the sensitivity "
             "leaves out; give --max-axial-difference %g",
             100 * share_of_sample(found, beyond), range->stated_limit, advised);
    if (range->is_cut_off)
        warn("the events' ends are at most %g mm apart along z, but the sensitivity counts much "
             "steeper pairs, so the image will be too high at its ends; if the scanner records no "
             "more, give --max-axial-difference %g, and otherwise %s",
             advised, advised,
             input->data->file.format == &mmr_format
                 ? "put the scan's .l.hdr beside it, as it may not be in span 1"
                 : "check that --scanner is not longer than the real one");
}

/* Half of all pairs of a ring pass outside 0.71 of its radius, where no object is. If crystal
 * numbers are looked up in the wrong table, the events look like such random pairs, or like
 * pairs from one part of the scanner. */
static void check_numbering(const evidence *found)
{
    const check_input *input = &found->input;
    const scanner *machine = &input->data->machine;
    if (input->data->file.scanner_kinds == 0 || input->data->file.format == &mmr_format ||
        input->count < 5 * (size_t)MIN_EVENTS || has_additive_terms(input))
        return;
    size_t outside = 0;
    for (size_t k = 0; k < input->count; k++) {
        segment line = segment_of(&input->events[k]);
        outside += segment_radius(&line, 0, 1) > 0.71 * machine->inner_radius;
    }
    if (share_of_sample(found, outside) > 0.4 && !found->activity.is_small)
        warn("%.0f%% of the events pass close to the crystals, as random pairs would; check that "
             "--scanner is the one that recorded them and numbers its crystals alike, or give "
             "--additive if they are randoms",
             100 * share_of_sample(found, outside));
}

void check_pairs(const evidence *found)
{
    if (found->input.data->machine.kind == SCANNER_NONE)
        return;
    check_axial_range(found);
    check_numbering(found);
}
