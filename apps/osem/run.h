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
    mu_map_list mu_maps;   /* until the checks and the checkpoint's digest have seen them */
    skl_pet_event *sample; /* for the checks, on the first rank */
    size_t sample_count;

    skl_pet_model *model;
    skl_pet_osem *osem;
    skl_vector *image, *sensitivity;

    /* Its images are the host's only copies, and are fetched from the devices when needed. */
    checkpoint state;
    uint64_t resumed_steps;
    double next_save;

    /* Wall time on this rank; the scan and the library keep their own. */
    double started, checking_seconds, sensitivity_seconds, checkpoint_seconds, output_seconds;
    bool wrong_command_line;
} run;

/* All are collective, and fail on every rank alike. */

/* Once the scan is open: everything up to the first update, or to where the checkpoint left off. */
bool run_prepare(run *self);
bool run_iterate(run *self);
bool run_write_outputs(run *self);

/* Frees whatever the others have made. */
void run_close(run *self);

#endif
