/* How to write a case of skelter-bench.
 *
 *     case   one benchmark, which the command line names
 *     peer   another implementation of the same job, such as CUB's; not the transport of that name
 *     side   one implementation that is timed: Skelter, or a peer
 *     row    one line of the report, which compares the sides
 *     form   one of several ways to call a peer, of which the fastest is timed
 *
 * A case sets up its data, runs Skelter once and checks the result, calls bench_note_memory, sets
 * up the peers, and hands all sides to bench_compare. Functions that return bool give false after
 * the cause has been reported. */
#ifndef BENCH_H
#define BENCH_H

#include <skelter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* New for each case, with errors=defer. Finalizing it frees the case's Skelter objects. */
    skl_context *context;
    uint64_t size; /* in the case's own unit */
    int ranks;
    const char *parallelproj; /* the path given with --parallelproj, or NULL */
} bench_job;

typedef enum {
    ON_ALL_DEVICES,
    ON_ONE_DEVICE,      /* skipped in a job of several devices */
    ON_DOUBLING_DEVICES /* on 1, 2, 4... of the devices, and on all; without peers */
} bench_devices;

typedef struct {
    const char *name;
    const char *summary;
    uint64_t usual_size;
    bench_devices devices;
    bool (*run)(const bench_job *job);
} bench_case;

/* Each list ends with a zeroed case. */
extern const bench_case bench_array_cases[];
extern const bench_case bench_grid_cases[];
extern const bench_case bench_sparse_cases[];
extern const bench_case bench_mandelbrot_cases[];
extern const bench_case bench_overhead_cases[];
extern const bench_case bench_transfer_cases[];
extern const bench_case bench_merge_cases[];
extern const bench_case bench_pet_cases[];

/* What the scaling cases run. */
bool bench_run_osem_pass(const bench_job *job);
bool bench_run_stencil(const bench_job *job);
bool bench_run_histogram(const bench_job *job);

/* ---- Failure ---------------------------------------------------------------------------- */

/* Marks the case as failed and returns false. The other ranks cannot know of the failure, so in a
 * job of several ranks it ends the job. */
bool bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Collective. Marks the case as failed unless the condition holds on every rank. */
bool bench_check(bool condition, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether a status is SKL_OK; if not, marks the case as failed with the library's message. */
bool bench_ok(skl_status status);

/* The same for an MPI call, whose text goes into the message. */
#define BENCH_MPI_OK(call) ((call) == MPI_SUCCESS || bench_fail("%s failed", #call))

/* ---- Resources -------------------------------------------------------------------------- */

/* Calls release(resource) after the case has returned, last first, while its context is alive. */
bool bench_defer(void (*release)(void *resource), void *resource);

/* Zeroed memory that outlives the case's context, so it may be wrapped. NULL after bench_fail. */
void *bench_allocate(size_t bytes);

/* Takes the peak memory for the case's rows. Call it before the peers allocate theirs. */
void bench_note_memory(void);

/* ---- Timing ----------------------------------------------------------------------------- */

typedef struct {
    const char *name;             /* "skelter", or a peer's name as --peers knows it */
    bool (*run)(void *state);     /* timed on the host's clock, so it waits for its device */
    bool (*prepare)(void *state); /* not timed, before every run; may be NULL */
    void *state;
} bench_side;

enum { BENCH_MAX_SIDES = 6 };

typedef struct {
    const char *name; /* of the row; NULL for the case's own */
    double bytes;     /* the fewest that a run must read and write in device memory, or 0 */
    int calls;        /* times are divided by this; 0 counts as 1 */
    bool costly;      /* preparing is slow, so each side runs only once in a round */
    int side_count;
    bench_side sides[BENCH_MAX_SIDES]; /* Skelter first */
} bench_row;

/* Whether --peers allows the peer of this name. */
bool bench_wants_peer(const char *name);

/* Collective. The shortest time of a few warm runs, for choosing a peer's best settings. */
bool bench_best_seconds(const bench_side *side, double *seconds);

/* Collective. Times a peer with each value of *form from first to last, which its run must obey,
 * and leaves the fastest there. The next row reports that form's entry of `names`. */
bool bench_choose_form(const bench_side *side, int *form, int first, int last,
                       const char *const *names);

/* Collective. Times the sides in turns and reports the row. A case may report several. */
bool bench_compare(const bench_row *row);

#ifdef __cplusplus
}
#endif

#endif
