/* The few events that the checks judge a scan by. */
#ifndef OSEM_CHECKS_SAMPLE_H
#define OSEM_CHECKS_SAMPLE_H

#include "osem/events/cursor.h"

enum { SAMPLE_CAPACITY = 1 << 14 };

/* Local. Fills events, which has room for SAMPLE_CAPACITY, and returns their number. That is 0 if
 * one is bad: the pass over all events then names the first bad one. */
size_t sample_events(cursor *source, engine_event *events);

#endif
