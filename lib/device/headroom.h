/* Whether the host has memory to spare. Drivers, their compilers and MPI abort when an allocation
 * of theirs fails, so the library must find a shortage first, and stop short of the limit. */
#ifndef DEVICE_HEADROOM_H
#define DEVICE_HEADROOM_H

#include <stdbool.h>

#include "base/status.h"

/* Whether the process could take these bytes now. */
bool headroom_has(uint64_t bytes);

/* Whether the process has a limit on its memory, and is within a GiB of it. */
bool headroom_is_tight(void);

/* SKL_ERR_MEMORY unless the process can take these bytes and still leave a reserve. */
skl_status headroom_check(uint64_t bytes);

/* Around a compilation. The first checks that there is room for a compiler, and gives a figure for
 * the second, which learns from it how much of that room the compiler has taken for good. */
skl_status headroom_begin_compile(uint64_t *size_before);
void headroom_end_compile(uint64_t size_before);

/* The most memory that the process could ever use: the machine's or its control group's, with all
 * swap. Linux grants more than that, and kills the process when it is touched. */
uint64_t headroom_capacity(void);

#endif
