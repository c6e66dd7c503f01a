/* One clock and one procedure for timing Skelter and its peers. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "report.h"

/* Collective. Gives every side its turn in each round, for about that many seconds. */
bool time_sides(const bench_row *row, double seconds, timing *times);

#endif
