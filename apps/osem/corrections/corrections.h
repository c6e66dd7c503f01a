/* The corrections that the command line asks for, between the scan's events and the PET library. */
#ifndef OSEM_CORRECTIONS_H
#define OSEM_CORRECTIONS_H

#include "normalisation.h"
#include "osem/scan.h"

/* Zeroed, it corrects nothing. */
typedef struct {
    normalisation file; /* without its values, once the model has them */
    uint64_t digest;    /* of those values */

    skl_pet_model *model;
    bool normalises_events;
    skl_pet_randoms *randoms;
    double tof_window; /* in mm, over which the randoms are spread; 1 without time of flight */
    skl_pet_scatter *scatter;

    double randoms_share; /* of the frame that is being corrected */
    double seconds;       /* spent on the estimates */
} corrections;

/* These three are local, and in rules.c. corrections_read reads --normalisation. corrections_check
 * fails if the command line does not suit the scan. corrections_announce warns of corrections that
 * the scan seems to need. */
bool corrections_read(corrections *self, const settings *given, const scan *data);
bool corrections_check(const corrections *self, const settings *given, const scan *data);
void corrections_announce(const corrections *self, const settings *given, const scan *data);

/* The rest are collective, and fail on all ranks alike. They come in this order. */

/* Before the events are read. */
bool corrections_open(corrections *self, const settings *given, const scan *data,
                      skl_pet_model *model);

/* An event_sink for the delayed events of the whole scan. */
bool corrections_count_delayed(void *self, const decoded_events *chunk);

/* What serves all frames. The first rank has the sample of the prompts. */
bool corrections_fit_scan(corrections *self, const settings *given, const scan *data,
                          const skl_pet_event *sample, size_t sample_count);

/* Estimates the randoms and scatter of the scan's chosen part. With --estimate-scatter, `scattered`
 * becomes its number of scattered prompts. */
bool corrections_fit_frame(corrections *self, const settings *given, scan *data, double *scattered);

/* Changes a chunk of that frame's prompts in place. */
bool corrections_apply(const corrections *self, const decoded_events *chunk);

void corrections_close(corrections *self);

#endif
