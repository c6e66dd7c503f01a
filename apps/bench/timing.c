/* One clock and one procedure for Skelter and its peers. */
#include "frame.h"

#include "common/job.h"

#include <stdlib.h>

enum { MIN_ROUNDS = 3, MAX_ROUNDS = 101, RUNS_IN_TURN = 8 };
enum { MAX_SAMPLES = MAX_ROUNDS * RUNS_IN_TURN };

/* A run shorter than this feels whose turn came before: a GPU has to switch between the OpenCL and
 * the CUDA context, and caches hold the other side's data. */
static const double short_run = 0.02;

typedef struct {
    double seconds[MAX_SAMPLES];
    int count;
    double latest;
} samples;

/* The slowest rank's time, so that all ranks take the same decisions. */
static bool time_once(const bench_side *side, double *seconds)
{
    BENCH_TRY(!side->prepare || side->prepare(side->state));
    BENCH_MPI(MPI_Barrier(job_ranks()));
    double start = MPI_Wtime();
    BENCH_TRY(side->run(side->state));
    double mine = MPI_Wtime() - start;
    BENCH_MPI(MPI_Allreduce(&mine, seconds, 1, MPI_DOUBLE, MPI_MAX, job_ranks()));
    return true;
}

bool bench_best_seconds(const bench_side *side, double *seconds)
{
    BENCH_TRY(time_once(side, seconds));
    double spent = 0;
    for (int run = 0; run < RUNS_IN_TURN && spent < short_run; run++) {
        double latest = 0;
        BENCH_TRY(time_once(side, &latest));
        spent += latest;
        if (latest < *seconds)
            *seconds = latest;
    }
    return true;
}

static bool take_turn(const bench_row *row, const bench_side *side, samples *taken)
{
    if (taken->count == 0 || (taken->latest < short_run && !row->costly))
        BENCH_TRY(time_once(side, &taken->latest));
    double spent = 0;
    for (int run = 0; run < (row->costly ? 1 : RUNS_IN_TURN) && spent < short_run / 4; run++) {
        BENCH_TRY(time_once(side, &taken->latest));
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
            BENCH_TRY(take_turn(row, &row->sides[side], &taken[side]));
        elapsed = MPI_Wtime() - start;
        BENCH_MPI(MPI_Bcast(&elapsed, 1, MPI_DOUBLE, 0, job_ranks()));
    }
    for (int side = 0; side < row->side_count; side++)
        times[side] = summarise(&taken[side], row->calls);
    return true;
}
