/* How close the process is to its limit on host memory. Drivers, their compilers and MPI abort when
 * an allocation of theirs fails. So the library must notice a shortage before they do, and leave a
 * margin for them. */
#ifndef DEVICE_MEMORY_LIMIT_H
#define DEVICE_MEMORY_LIMIT_H

#include <stdbool.h>

#include "base/status.h"

/* Whether the process could take these bytes now. */
bool memory_limit_allows(uint64_t bytes);

/* Whether the process has a limit on its memory, and is within a GiB of it. */
bool memory_limit_is_near(void);

/* SKL_ERR_MEMORY unless the process can take these bytes and still leave the margin. */
skl_status memory_limit_check(uint64_t bytes);

/* Call these around a compilation. The first fails unless there is room for a compiler, and gives
 * the size of the process. The second measures how much the process has grown since. The compiler
 * keeps that memory and uses it again, so later compilations need less room. */
skl_status memory_limit_begin_compile(uint64_t *size_before);
void memory_limit_end_compile(uint64_t size_before);

/* The most memory that the process could ever use: the machine's or its control group's, with all
 * swap. Linux grants more than that, and kills the process when it is touched. */
uint64_t memory_limit_bytes(void);

#endif
