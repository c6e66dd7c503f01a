/* What the checks of the events share. Each check_ function warns of one input. */
#ifndef OSEM_CHECKS_EVIDENCE_H
#define OSEM_CHECKS_EVIDENCE_H

#include "checks.h"
#include "geometry.h"
#include "osem/progress.h"
#include "preview.h"

/* With fewer events than this, a share of them says nothing. */
enum { MIN_EVENTS = 20 };

typedef struct {
    check_input input;
    preview activity;
    double axial_limit; /* of the pairs that the scan records, as given or found; may be infinite */
    double axial_gap;   /* the widest stretch of the axis without a crystal */
    bool angle_cuts_object; /* the scan's smallest angle, as given or found */
    double *scratch;        /* one number for each event */
} evidence;

/* These two return whether all is well. If not, the events are not where they seem to be. */
bool ends_lie_on_scanner(const evidence *found);
bool ends_are_plausible(const evidence *found);

/* Also sets axial_limit and axial_gap. */
void check_pairs(evidence *found);
/* Also sets angle_cuts_object. */
void check_angles(evidence *found);
void check_coverage(const evidence *found);
void check_grid(const evidence *found);
void check_mu_maps(const evidence *found);
void check_time_of_flight(const evidence *found);
void check_terms(const evidence *found);
void check_sensitivity(const evidence *found);

/* The number-th of a fixed random sequence of the scanner's candidate pairs. Returns whether the
 * scan could record it. */
bool draw_pair(const evidence *found, uint64_t number, skl_pet_event *pair);

/* The sum of all maps' line integrals: the transmission is exp(-this). */
double attenuation_along(const mu_map_list *maps, const skl_pet_event *event);

static inline double share_of_sample(const evidence *found, size_t count)
{
    return (double)count / (double)found->input.count;
}

static inline bool has_additive_terms(const check_input *input)
{
    return input->given->columns[TERM_ADDITIVE] || input->data->file.has_additive;
}

#endif
