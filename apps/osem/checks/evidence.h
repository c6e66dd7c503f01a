/* What the checks of the events share. checks.c gathers the evidence first. Each check_ function
 * then reads it, and does nothing but warn. */
#ifndef OSEM_CHECKS_EVIDENCE_H
#define OSEM_CHECKS_EVIDENCE_H

#include "checks.h"
#include "geometry.h"
#include "osem/progress.h"
#include "preview.h"

/* With fewer events than this, a share of them says nothing. */
enum { MIN_EVENTS = 20 };

/* An event's *axial difference* is the distance between its ends along z. All are in mm. */
typedef struct {
    double stated_limit; /* by the scanner or the options; infinite if there is none */
    double max_seen;     /* in the sample */
    bool is_cut_off;     /* the events stop at max_seen because of a limit that is not stated */
    double limit;        /* of the pairs that the scan records: max_seen if so, else as stated */
    double gap;          /* the longest stretch of z without a crystal */
} axial_range;

typedef struct {
    check_input input;
    preview activity;
    axial_range axial;
    bool angle_cuts_object; /* see min_angle_cuts_object */
    double *scratch;        /* room for a number for each event; any check may overwrite it */
} evidence;

axial_range measure_axial_range(const check_input *input);

/* Whether the scan has a smallest angle between an event's ends, stated or not, that hides a
 * part of the object. It needs the preview. */
bool min_angle_cuts_object(const evidence *found);

/* These two return false if they have warned that the events' end points are wrong. */
bool check_ends_on_scanner(const evidence *found);
bool check_ends_plausible(const evidence *found);

void check_pairs(const evidence *found);
void check_angles(const evidence *found);
void check_coverage(const evidence *found);
void check_grid(const evidence *found);
void check_mu_maps(const evidence *found);
void check_time_of_flight(const evidence *found);
void check_terms(const evidence *found);
void check_sensitivity(const evidence *found);

/* Gives entry `number` of a fixed pseudo-random sequence of the scanner's crystal pairs. Returns
 * whether that pair is within the scan's axial and angular limits. */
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
