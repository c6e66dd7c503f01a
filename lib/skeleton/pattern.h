/* An index pattern, as this rank's devices keep it.
 *
 * A device's source positions point at some elements of the target. Those that other devices hold
 * are its ghosts, and each has one slot however many positions point at it (slots.h). The holder
 * has the matching list of the elements that it serves. A gather sends the served elements to the
 * ghosts; a scatter or a reduction fills the ghosts and sends them the other way. */
#ifndef SKELETON_PATTERN_H
#define SKELETON_PATTERN_H

#include "exchange/route.h"
#include "skeleton/runs.h"

/* A pattern of runs finds a position's slot by bisection within its block: see gather.cl. */
enum { POSITIONS_PER_BLOCK = 1024 };

/* The served elements in the order in which their holder combines what arrives for them. */
typedef struct {
    list offsets; /* ascending */
    list order;   /* where each arrives; those of one offset are in the order of their senders */
    list has_own; /* whether a position of the holder itself points at it */
} arrival_order;

/* For a scatter: the last position of each slot. Without `slots` there is an entry for every slot,
 * which may be none; with them, only for those. */
typedef struct {
    list positions, slots;
    bool is_known;
} last_positions;

typedef struct {
    slot_counts counts;
    list served;           /* offsets in its part of the target, for one device after another */
    uint64_t served_below; /* how many of them are for earlier devices */

    list slots;        /* from indices: each position's */
    list block_starts; /* from runs: for each block, how many slots start no later than it */

    /* The positions sorted by slot, with a run for each slot. There is no `order` if they are
     * sorted as they stand. A pattern from indices gets these, and any pattern the rest, at first
     * use. */
    runs groups;
    list order;
    arrival_order arrivals;
    last_positions last;
} pattern_side;

struct skl_pattern {
    owned link;
    skl_context *context;
    size_t references; /* the program's handle, and views */
    uint64_t serial;

    struct cuts source, target;
    const element_type *index_type; /* holds every position and slot of one device */
    bool is_of_runs;
    pattern_side *sides;

    /* Both are NULL if no device of the job has a ghost. */
    kept_plan *to_ghosts, *from_ghosts;
};

/* Begins and prepares a call that reads a vector of integers in its own cuts. Of the other vector
 * only the shape is used. */
void pattern_begin_creation(skeleton_task *task, api_call *opened, skl_vector *integers,
                            const char *what, const skl_vector *other, const char *what_other);

/* Stores positions of a whole vector, each plus `added`, counted from the start of a part and kept
 * within it. The positions are ulong. */
skl_status pattern_clip(device_work work, const skl_pattern *pattern, list positions,
                        uint64_t added, range part, list to);

/* NULL if the call has stopped. The sides have their `own` counts, and nothing else. */
skl_pattern *pattern_create(api_call *call, const struct cuts *source, const struct cuts *target);

/* Collective. Tells the pieces' lengths, and gives the pattern its plans, and the sides their
 * counts of ghosts and served_below. `to_ghosts` is the way in which elements go to the ghosts. A
 * failure of any rank stops the call. */
void pattern_connect(skl_pattern *pattern, route *pieces, route_way to_ghosts);

/* Ends a call that makes a pattern. A failure of any rank stops it in every error mode, since no
 * kernel could trust the lists. */
skl_status pattern_hand_over(api_call *call, skl_pattern *pattern, skl_pattern **result);

/* Accepts NULL. */
void pattern_release(skl_pattern *pattern);

/* The entry for a call that uses a pattern, with the pattern checked. Any handle may be NULL. */
api_call pattern_open_call(const char *name, const skl_pattern *pattern, const skl_function *op,
                           const skl_vector *x, const skl_arg *args, const skl_vector *out);

typedef enum { PATTERN_SOURCE, PATTERN_TARGET } pattern_end;
skl_status pattern_check_length(const skl_pattern *pattern, pattern_end end,
                                const skl_vector *vector, const char *what);

/* vector_require, and then the same. */
void pattern_require_vector(api_call *call, const skl_pattern *pattern, pattern_end end,
                            skl_vector *vector, vector_use use, const char *what);

/* Of a kernel in patterns.cl. */
#define PATTERN_KERNEL(name)                                                                  \
    {                                                                                         \
        name, {packet_cl, index_cl, patterns_cl}, {"SKL_PACK", "SKL_LONG_INDEX"}, false, NULL \
    }
skl_status pattern_start_kernel(device_work work, const skl_pattern *pattern,
                                const kernel_template *template, kernel_body body, launch *started);

#endif
