/* One reconstruction, from the command line to the output files. It has three phases: run_prepare
 * in run.c, run_iterate in iterate.c, and run_write_outputs in results.c. All ranks go through them
 * together. A step that can fail on one rank alone is wrapped in all_ok, so that all stop at the
 * same point. */
#ifndef OSEM_RUN_H
#define OSEM_RUN_H

#include "checkpoint.h"
#include "checks/checks.h"
#include "corrections/additive.h"
#include "corrections/corrections.h"
#include "frames.h"

/* Which of the state's images came from a checkpoint and can be used. Zeroed, neither. */
typedef struct {
    bool has_sensitivity, has_image;
} resumption;

typedef struct {
    settings given;
    skl_context *context;
    scan data;
    plan chosen;
    frame_list frames;
    corrections corrected;
    float *initial;        /* from --initial FILE */
    mu_map_list mu_maps;   /* until the checks and the checkpoint's digest have seen them */
    skl_pet_event *sample; /* for the checks, on the first rank */
    size_t sample_count;

    skl_pet_model *model;
    skl_pet_osem *osem; /* of the frame that is being reconstructed */
    skl_vector *image, *sensitivity;

    /* What a checkpoint holds. Its images are the host's only copies, and are fetched from the
     * devices when needed. */
    checkpoint state;
    resumption resumed;
    uint64_t resumed_steps; /* the updates that earlier runs made */
    double next_save;       /* by MPI_Wtime */

    additive_file additive;
    char *sidecar; /* the path of the JSON beside the image, on the first rank; or NULL */

    /* Wall time on this rank; the scan and the corrections keep their own. */
    skl_pet_seconds spent; /* on the frames that are done; `replay` has every later pass */
    bool has_streamed;
    double started, checking_seconds, sensitivity_seconds, checkpoint_seconds, output_seconds;
    bool wrong_command_line;
} run;

/* All are collective, and fail on every rank alike. */

/* Once the scan is open: what all frames share, up to the sensitivity. */
bool run_prepare(run *self);

/* Leaves the final image in the state's `image`, or those of several frames in `finished`. */
bool run_iterate(run *self);
bool run_write_outputs(run *self);

/* ---- For iterate.c --------------------------------------------------------------------- */

/* The first makes an empty `osem` for a frame's events. The second is the event_sink that corrects
 * a chunk of events and adds it to that list. */
bool run_create_osem(run *self);
bool run_add_events(void *self, const decoded_events *chunk);

check_input run_input_of_checks(const run *self);

/* Frees whatever the others have made. */
void run_close(run *self);

#endif
