/* The order of the checks of the events. If the end points are wrong, all later checks would
 * give misleading warnings, so they are left out. */
#include "evidence.h"

#include <stdlib.h>

static void check_against_preview(const evidence *found)
{
    check_pairs(found);
    check_angles(found);
    check_coverage(found);
    check_grid(found);
    check_mu_maps(found);
    check_time_of_flight(found);
    check_terms(found);
    check_sensitivity(found);
}

bool check_events(const check_input *input)
{
    evidence found = {.input = *input};
    found.scratch = allocate(input->count, sizeof *found.scratch, "checking the events");
    bool ok = found.scratch != NULL;
    if (ok && input->count > 0 && check_ends_on_scanner(&found) && check_ends_plausible(&found)) {
        ok = preview_create(input->events, input->count, &found.activity);
        if (ok) {
            found.axial = measure_axial_range(input);
            found.angle_cuts_object = min_angle_cuts_object(&found);
            check_against_preview(&found);
        }
    }
    preview_destroy(&found.activity);
    free(found.scratch);
    return ok;
}
