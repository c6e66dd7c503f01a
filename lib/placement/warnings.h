/* What a user must hear of a placement that works but is far slower than the machine allows. */
#ifndef PLACEMENT_WARNINGS_H
#define PLACEMENT_WARNINGS_H

#include "comm/comm.h"
#include "device/discovery.h"
#include "placement/rank.h"

enum { WARNINGS_CAPACITY = 2048 };

/* Local. Why the rank has no GPU though the machine seems to, or empty. */
void warnings_find_missing_gpu(const rank_state *own, char cause[CAUSE_CAPACITY]);

/* Collective. Gives every rank the job's warnings, one to a line, and prints them on the first. */
skl_status warnings_gather(comm *group, const rank_state *own, const char *missing_gpu,
                           char lines[WARNINGS_CAPACITY]);

#endif
