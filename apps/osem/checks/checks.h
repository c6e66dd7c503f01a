/* Looks for ordinary mistakes in the input, and warns of those that would spoil the image.
 *
 * The checks see headers, images and a small sample of the events, never the whole scan and never
 * a device. One rank runs them on a sample that does not depend on the number of ranks. Nothing
 * here communicates, and nothing changes the reconstruction. */
#ifndef OSEM_CHECKS_H
#define OSEM_CHECKS_H

#include "osem/mu_maps.h"
#include "osem/plan.h"

typedef struct {
    const settings *given;
    const plan *chosen;
    const scan *data;
    const mu_map_list *maps;
    const float *given_sensitivity; /* NULL unless it comes from a file */

    const skl_pet_event *events; /* the sample */
    size_t count;
} check_input;

/* Returns false if the scanner itself looks wrong. Most other checks would then only repeat
 * that. */
bool check_scanner(const settings *given, const scanner *machine);

/* Checks the time frame against the scan's times, and reports lines of text that were skipped. */
void check_files(const settings *given, const scan *data);

/* Every check that needs the sample. It fails only for lack of memory. */
bool check_events(const check_input *input);

/* Call this once the sensitivity is known, if the image starts at 1. `matched_level` is the
 * uniform value that would fit the number of events. */
void check_initial_image(const check_input *input, double matched_level);

#endif
