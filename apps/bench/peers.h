/* What the report says of the peers: the version of each, and the form in which it was timed. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it before the peer's first row. A name such as "opencl-pinned" counts as "opencl". */
void bench_note_version(const char *peer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The name must last until the next row is reported. */
void peer_note_form(const char *peer, const char *form);

/* For the report. Both give NULL if nothing is known. */
const char *peer_version(const char *peer);
const char *peer_form(const char *peer);
void peers_forget_forms(void);

#ifdef __cplusplus
}
#endif

#endif
