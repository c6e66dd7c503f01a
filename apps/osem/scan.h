/* The scan as the ranks share it: the event file, its scanner, and each rank's used events. */
#ifndef OSEM_SCAN_H
#define OSEM_SCAN_H

#include "settings.h"

/* Zeroed, it is closed. It points into itself, so it must not move. */
typedef struct {
    reader file;
    scanner machine;
    census index;
    cursor events;
    bool frame_is_on_clock; /* it does not count from the file's time origin */
    uint64_t first, count;  /* this rank's share */
} scan;

/* Local. Reads the headers and the scanner, but no events. */
bool scan_open(scan *self, const settings *given);
void scan_close(scan *self);

/* Collective. Counts the events, and deals the used ones out evenly. */
bool scan_divide(scan *self, const settings *given);

/* Collective. Reads every used event, to find a bad one before long work starts. The digest, unless
 * NULL, becomes a hash of them that does not depend on the number of ranks. */
bool scan_verify(scan *self, uint64_t *digest);

engine_source scan_for_engine(scan *self);

#endif
