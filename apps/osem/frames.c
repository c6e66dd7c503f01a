#include "frames.h"

#include "isotope.h"
#include "progress.h"

#include <math.h>

/* When the scan starts and ends, in seconds on the clock of --frame. The header says so if it can.
 * Otherwise the scan runs from its first time tag to the end of the millisecond that its last one
 * starts. */
static void find_scan_times(const scan *data, double times[2])
{
    const reader *file = &data->file;
    bool header_says = file->scan_duration > 0;
    times[0] = header_says ? file->scan_start : data->counts.span[0];
    times[1] = header_says ? times[0] + file->scan_duration : data->counts.span[1] + 0.001;
}

static bool set_times(frame *self, const settings *given, const scan *data)
{
    double scan_times[2];
    if (!data->counts.has_times)
        return !settings_want_rates(given) ||
               FAIL("%s needs the events' times, and %s has none",
                    given->frame_count > 0 ? "--frames" : "--isotope", given->events);
    find_scan_times(data, scan_times);
    const time_frame *asked = &self->part->frame;
    double start = fmax(scan_times[0], given->has_frame ? (double)asked->first / 1000 : 0);
    double end = fmin(scan_times[1], given->has_frame ? (double)asked->end / 1000 : INFINITY);
    self->start = start - scan_times[0];
    self->duration = fmax(end - start, 0);
    return end - start > 1e-6 || !settings_want_rates(given) ||
           FAIL("the frame from %g to %g s has no part in %s, which runs from %g to %g s",
                (double)asked->first / 1000, (double)asked->end / 1000, given->events,
                scan_times[0], scan_times[1]);
}

/* The plan's scale is the header's calibration over the duration. A rate has its own division by
 * the duration, so it takes the header's calibration alone. */
static double find_scale(const frame *self, const settings *given, const reader *file,
                         const plan *chosen)
{
    if (!settings_want_rates(given))
        return given->calibration * chosen->scale;
    return given->calibration * (file->calibration > 0 ? file->calibration : 1) *
           skl_pet_rate_factor(given->isotope, self->start, self->duration);
}

bool frames_plan(frame_list *self, const settings *given, const scan *data, plan *chosen)
{
    self->at = allocate(data->part_count, sizeof *self->at, "the frames");
    if (!self->at)
        return false;
    self->count = data->part_count;
    for (uint32_t k = 0; k < self->count; k++) {
        frame *next = &self->at[k];
        *next = (frame){&data->parts[k], .first_step = chosen->steps, .scattered = -1};
        if (!set_times(next, given, data))
            return false;
        next->scale = find_scale(next, given, &data->file, chosen);
        next->subsets = plan_subsets(given, next->part->prompts);
        chosen->steps += next->subsets * given->iterations;
        next->end_step = chosen->steps;
        chosen->subsets = next->subsets > chosen->subsets ? next->subsets : chosen->subsets;
    }
    return true;
}

/* Without --isotope, decay is not corrected. That gets a warning only for a CASToR header that
 * names an isotope, as an mMR's header always names one. */
void frames_check_isotope(const settings *given, const scan *data)
{
    isotope_name named = isotope_of_scan(&data->file, given->events);
    if (!*named.text)
        return;
    if (given->isotope && !isotope_is_named(given->isotope, named.text))
        warn("--isotope %s is applied, but the scan's header names %s", given->isotope->name,
             named.text);
    if (!given->isotope && data->file.format == &castor_format)
        warn("%s names the isotope %s, whose decay and branching are not corrected; give --isotope "
             "%s",
             given->events, named.text, named.text);
}

double frames_even_step(const frame_list *self)
{
    double step = self->at[0].duration;
    for (uint32_t k = 1; k < self->count; k++)
        if (fabs(self->at[k].duration - step) > 1e-6 ||
            fabs(self->at[k].start - self->at[k - 1].start - step) > 1e-6)
            return 0;
    return step;
}
