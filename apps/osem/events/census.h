/* Which of a file's events are used, and in which block each of them lies.
 *
 * Ranks count different blocks, add up their tallies, and then each knows where any event is.
 * Nothing here communicates. */
#ifndef OSEM_CENSUS_H
#define OSEM_CENSUS_H

#include "reader.h"

/* What a block shows without the time at its start. All fields add up across ranks. */
typedef struct {
    int64_t prompts, delayed;
    int64_t leading;    /* prompts before the first time */
    int64_t framed;     /* prompts from then on that are in the frame */
    int64_t start_time; /* the first time plus 1; 0 if there is none */
    int64_t end_time;   /* the last time plus 1; 0 if there is none */
} block_tally;

typedef struct {
    uint64_t used, prompts; /* in the blocks before */
    int64_t time;
} block_start;

typedef struct {
    const reader *source;
    int64_t first_time, end_time; /* the frame, in ms on the records' clock */
    block_tally *tallies;         /* until census_conclude */
    block_start *starts;          /* from then on: one for each block, and one for the end */
    uint64_t prompts, delayed, used;
    double span[2]; /* the first and last time, in s as a frame counts; 0 if none was read */
} census;

/* frame is in seconds, or NULL. Close the census whether or not this succeeds. */
bool census_open(census *self, const reader *source, const double *frame);
void census_close(census *self);

/* Tallies blocks first to before end; the other tallies stay 0. */
bool census_count(census *self, uint64_t first, uint64_t end);

/* Once the tallies are complete. That no event is used is a failure. */
bool census_conclude(census *self);

/* The block that holds a used event. */
uint64_t census_find(const census *self, uint64_t index);

/* Whether every record is a used event, so that none needs to be classified. */
static inline bool census_takes_all(const census *self)
{
    return self->source->only_prompts && self->first_time == 0 && self->end_time == INT64_MAX;
}

static inline bool census_in_frame(const census *self, int64_t time)
{
    return time >= self->first_time && time < self->end_time;
}

#endif
