/* The frames of a run: their times, their updates, and what turns their images into rates. A run
 * without --frames has one. Nothing here communicates, and all ranks come to the same. */
#ifndef OSEM_FRAMES_H
#define OSEM_FRAMES_H

#include "plan.h"

typedef struct {
    const scan_part *part;
    double start, duration;        /* in s from the scan's start; 0 if the times are not known */
    uint32_t subsets;              /* 0 if it has no prompts */
    uint64_t first_step, end_step; /* among the updates of all frames */
    double scale;                  /* from counts to the units of its final image */
    double scattered;              /* prompts, if this run has estimated them; otherwise -1 */
} frame;

typedef struct {
    frame *at;
    uint32_t count;
} frame_list;

/* Call it once the events are counted. It also sets the plan's steps, and its subsets to the
 * largest number that a frame has. The caller frees `at`, even after a failure. */
bool frames_plan(frame_list *self, const settings *given, const scan *data, plan *chosen);

/* Warns if the header's isotope is not the one that is applied. */
void frames_check_isotope(const settings *given, const scan *data);

/* The step from one frame to the next, if all are alike and touch; otherwise 0. */
double frames_even_step(const frame_list *self);

#endif
