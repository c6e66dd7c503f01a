/* A row is timed in rounds, and in each round every side takes a turn. A drift in the machine's
 * speed then affects all sides alike. A turn has one long run or several short ones, and each run
 * is a sample. */
#include "timing.h"

#include "common/job.h"
#include "peers.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_ROUNDS = 3, MAX_ROUNDS = 101, RUNS_IN_TURN = 8 };
enum { MAX_SAMPLES = MAX_ROUNDS * RUNS_IN_TURN };

/* A run shorter than this many seconds is slowed by the side that ran before it: a GPU has to
 * switch between the OpenCL and the CUDA context, and caches hold the other side's data. */
static const double short_run = 0.02;

typedef struct {
    double seconds[MAX_SAMPLES];
    int count;
    double latest;
} samples;

/* The slowest rank's time, so that all ranks take the same decisions. */
static bool time_once(const bench_side *side, double *seconds)
{
    if (side->prepare && !side->prepare(side->state))
        return false;
    if (!BENCH_MPI_OK(MPI_Barrier(job_ranks())))
        return false;
    double start = MPI_Wtime();
    if (!side->run(side->state))
        return false;
    double mine = MPI_Wtime() - start;
    return BENCH_MPI_OK(MPI_Allreduce(&mine, seconds, 1, MPI_DOUBLE, MPI_MAX, job_ranks()));
}

bool bench_best_seconds(const bench_side *side, double *seconds)
{
    if (!time_once(side, seconds))
        return false;
    double spent = 0;
    for (int run = 0; run < RUNS_IN_TURN && spent < short_run; run++) {
        double latest = 0;
        if (!time_once(side, &latest))
            return false;
        spent += latest;
        if (latest < *seconds)
            *seconds = latest;
    }
    return true;
}

/* The first round also warms the device up, which would count against the first form. */
enum { CHOOSING_ROUNDS = 2 };

bool bench_choose_form(const bench_side *side, int *form, int first, int last,
                       const char *const *names)
{
    double min_seconds = INFINITY;
    int fastest = first;
    for (int round = 0; round < CHOOSING_ROUNDS && last > first; round++)
        for (*form = first; *form <= last; ++*form) {
            double seconds = 0;
            if (!bench_best_seconds(side, &seconds))
                return false;
            if (seconds < min_seconds) {
                min_seconds = seconds;
                fastest = *form;
            }
        }
    *form = fastest;
    peer_note_form(side->name, names[fastest]);
    return true;
}

static bool take_turn(const bench_row *row, const bench_side *side, samples *taken)
{
    /* The first turn, and each turn of short runs, starts with a run that is not counted. */
    bool warms_up = taken->count == 0 || (taken->latest < short_run && !row->costly);
    if (warms_up && !time_once(side, &taken->latest))
        return false;
    double spent = 0;
    for (int run = 0; run < (row->costly ? 1 : RUNS_IN_TURN) && spent < short_run / 4; run++) {
        if (!time_once(side, &taken->latest))
            return false;
        taken->seconds[taken->count++] = taken->latest;
        spent += taken->latest;
    }
    return true;
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Quartile 0 is the minimum, and 2 the median. It interpolates between two samples. */
static double quartile(const samples *sorted, int which)
{
    int place = which * (sorted->count - 1);
    double below = sorted->seconds[place / 4], above = sorted->seconds[(place + 3) / 4];
    return below + (above - below) * (place % 4) / 4;
}

static timing summarise(samples *taken, int calls)
{
    for (int sample = 0; calls > 0 && sample < taken->count; sample++)
        taken->seconds[sample] /= calls;
    qsort(taken->seconds, (size_t)taken->count, sizeof *taken->seconds, ascending);
    return (timing){quartile(taken, 0), quartile(taken, 1), quartile(taken, 2), quartile(taken, 3),
                    taken->count};
}

bool time_sides(const bench_row *row, double seconds, timing *times)
{
    samples taken[BENCH_MAX_SIDES] = {0};
    double start = MPI_Wtime(), elapsed = 0;
    for (int round = 0; round < MIN_ROUNDS || (round < MAX_ROUNDS && elapsed < seconds); round++) {
        for (int side = 0; side < row->side_count; side++)
            if (!take_turn(row, &row->sides[side], &taken[side]))
                return false;
        elapsed = MPI_Wtime() - start;
        if (!BENCH_MPI_OK(MPI_Bcast(&elapsed, 1, MPI_DOUBLE, 0, job_ranks())))
            return false;
    }
    for (int side = 0; side < row->side_count; side++)
        times[side] = summarise(&taken[side], row->calls);
    return true;
}
