/* One reconstruction, from the command line to the output files. */
#ifndef OSEM_RUN_H
#define OSEM_RUN_H

#include "checkpoint.h"
#include "checks/checks.h"
#include "plan.h"

typedef struct {
    settings given;
    skl_context *context;
    scan data;
    plan chosen;
    engine *engine;
    mu_map_list mu_maps;  /* until the engine has them */
    engine_event *sample; /* for the checks, on the first rank */
    size_t sample_count;

    /* Its images are the host's only copies, and are fetched from the engine when needed. */
    checkpoint state;
    uint64_t resumed_steps;
    double next_save;

    /* Wall time on this rank; the engine keeps its own. */
    double started, indexing_seconds, checking_seconds, checkpoint_seconds, output_seconds;
    bool wrong_command_line;
} run;

/* All are collective, and fail on every rank alike. */

/* Everything up to the first update, or up to where the checkpoint left off. */
bool run_prepare(run *self);
bool run_iterate(run *self);
bool run_write_outputs(run *self);

#endif
