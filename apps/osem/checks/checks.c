#include "evidence.h"

#include <stdlib.h>

bool check_events(const check_input *input)
{
    evidence found = {.input = *input, .axial_limit = INFINITY};
    found.scratch = allocate(input->count, sizeof *found.scratch, "checking the events");
    bool ok = found.scratch != NULL;
    if (ok && input->count > 0 && ends_lie_on_scanner(&found) && ends_are_plausible(&found)) {
        ok = preview_create(input->events, input->count, &found.activity);
        if (ok) {
            check_pairs(&found);
            check_angles(&found);
            check_coverage(&found);
            check_grid(&found);
            check_mu_maps(&found);
            check_time_of_flight(&found);
            check_terms(&found);
            check_sensitivity(&found);
        }
    }
    preview_destroy(&found.activity);
    free(found.scratch);
    return ok;
}
