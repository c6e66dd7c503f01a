/* What MPI's profiling interface shows of this rank's communication. */
#ifndef EXCHANGE_PROFILING_H
#define EXCHANGE_PROFILING_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_RANKS = 64 };

extern uint64_t collectives_seen;
extern bool was_sent_to[MAX_RANKS];

#endif
