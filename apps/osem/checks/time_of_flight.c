/* The unit, sign and origin of the times of flight, and the unit of their resolution.
 *
 * The preview is made without the times, and says how likely each point of an event's line is to
 * be its source. Blurred by the resolution, that is a density for the event's time. Each ordinary
 * mistake gives another density, and one that explains the times far better is the cause. */
#include "evidence.h"

static const double max_coincidence_window = 5000; /* in mm */

/* The mm that a unit of the file stands for, and how much wider the resolution is than given. */
typedef struct {
    double scale, widening;
    const char *mistake;
} hypothesis;

static const hypothesis hypotheses[] = {
    {1, 1, NULL},
    {MM_PER_PS, 1, "they are 6.67 times too large, as if in ps"},
    {0.5, 1, "they are twice too large, as if the difference of the two paths"},
    {1 / MM_PER_PS, 1, "they are 7 to 10 times too small, as if in cm"},
    {10, 1, "they are 10 times too small, as if in cm"},
    {1000 * MM_PER_PS, 1, "they are 150 times too small, as if in ns"},
    {1000, 1, "they are 1000 times too small, as if in m"},
    {1e12 * MM_PER_PS, 1, "they are far too small, as if in s"},
    {1, 1 / MM_PER_PS,
     "they are far less precise than --tof-fwhm says, as if that were in mm, not ps"},
};

typedef struct {
    const evidence *found;
    double sigma; /* in mm */
    double range; /* of the file's values */
    double bin;   /* the smallest difference between two of them */
} timing;

/* The probability density of event k's value in the file, under a hypothesis, if the event is a
 * true coincidence. */
static double density_of(const timing *self, size_t k, double scale, double widening)
{
    const preview *activity = &self->found->activity;
    const skl_pet_event *event = &self->found->input.events[k];
    double spacing = segment_of(event).length / PREVIEW_POINTS;
    double sigma = hypot(widening * self->sigma, fmax(spacing, activity->cell[0]));
    /* The density is no sharper than the file's time bins. Otherwise a large scale would give a
     * time that was rounded to 0 a probability above 1. */
    sigma = hypot(sigma, scale * self->bin / sqrt(2 * M_PI));
    double total = 0, sum = 0;
    for (int point = 0; point < PREVIEW_POINTS; point++) {
        double count = activity->counts[activity->paths[k][point]];
        double deviation =
            (scale * event->tof - (point + 0.5 - PREVIEW_POINTS / 2.0) * spacing) / sigma;
        total += count;
        sum += fabs(deviation) < 4 && count > 1e-3 ? count * exp(-deviation * deviation / 2) : 0;
    }
    return fabs(scale) * sum / (total * sigma * sqrt(2 * M_PI));
}

/* Randoms have any time, so their share of the density is flat. */
static double log_with_randoms(const timing *self, double density, double share)
{
    return log((1 - share) * density + share / (self->range + self->bin));
}

/* The mean log-likelihood of the times under a hypothesis, with whichever sign and share of
 * randoms suit it best. */
static double mean_log_density(const timing *self, const hypothesis *guess)
{
    static const double shares[] = {0.02, 0.15, 0.4, 0.75};
    enum { MAX_EVENTS = 2048, SHARES = sizeof shares / sizeof *shares };
    size_t count = self->found->input.count, tried = count < MAX_EVENTS ? count : MAX_EVENTS;
    double best = -INFINITY;
    for (int sign = -1; sign <= 1; sign += 2) {
        double sums[SHARES] = {0};
        for (size_t k = 0; k < tried; k++) {
            double density =
                density_of(self, k * count / tried, sign * guess->scale, guess->widening);
            for (int choice = 0; choice < SHARES; choice++)
                sums[choice] += log_with_randoms(self, density, shares[choice]);
        }
        for (int choice = 0; choice < SHARES; choice++)
            best = fmax(best, sums[choice] / (double)tried);
    }
    return best;
}

/* The mistake that explains the times best, or NULL. It must beat the hypothesis of no mistake
 * by a margin, which is larger for a small sample. */
static const char *find_wrong_scale(const timing *self)
{
    double best = mean_log_density(self, hypotheses) + 0.04 + 20 / (double)self->found->input.count;
    const char *mistake = NULL;
    for (size_t k = 1; k < sizeof hypotheses / sizeof *hypotheses; k++) {
        /* The preview enlarges a point source, which would make right times seem too small. */
        if (hypotheses[k].scale > 1 && self->found->activity.is_small)
            continue;
        /* No coincidence window is metres long, however well a few times of 0 would fit. */
        if (hypotheses[k].scale > 1 && hypotheses[k].scale * self->range > max_coincidence_window)
            continue;
        /* The preview cannot tell two resolutions apart if both are about as fine as its cells. */
        if (hypotheses[k].widening > 1 &&
            hypotheses[k].widening * self->sigma < 2 * self->found->activity.cell[0])
            continue;
        double fit = mean_log_density(self, &hypotheses[k]);
        mistake = fit > best ? hypotheses[k].mistake : mistake;
        best = fmax(best, fit);
    }
    return mistake;
}

/* Whether the negated times fit better, by five standard errors. A symmetric object shows no
 * difference, and then the sign does not matter. */
static bool fit_better_negated(const timing *self)
{
    double sum = 0, squares = 0;
    for (size_t k = 0; k < self->found->input.count; k++) {
        double gain = log_with_randoms(self, density_of(self, k, -1, 1), 0.2) -
                      log_with_randoms(self, density_of(self, k, 1, 1), 0.2);
        sum += gain;
        squares += gain * gain;
    }
    return sum > 5 * sqrt(squares) && sum > 1e-3 * (double)self->found->input.count;
}

/* The median distance from where the preview expects an event to where its time puts it. */
static double median_offset(const evidence *found)
{
    const preview *activity = &found->activity;
    for (size_t k = 0; k < found->input.count; k++) {
        double total = 0, moment = 0;
        for (int point = 0; point < PREVIEW_POINTS; point++) {
            total += activity->counts[activity->paths[k][point]];
            moment += activity->counts[activity->paths[k][point]] * (point + 0.5);
        }
        const skl_pet_event *event = &found->input.events[k];
        found->scratch[k] =
            event->tof - (moment / total / PREVIEW_POINTS - 0.5) * segment_of(event).length;
    }
    return quantile(found->scratch, found->input.count, 0.5);
}

static const char *find_mistake(timing *self)
{
    const evidence *found = self->found;
    size_t count = found->input.count, beyond = 0;
    for (size_t k = 0; k < count; k++) {
        found->scratch[k] = found->input.events[k].tof;
        beyond += fabs(found->scratch[k]) > segment_of(&found->input.events[k]).length / 2;
    }
    double low = quantile(found->scratch, count, 0.01),
           high = quantile(found->scratch, count, 0.99);
    self->range = high - low;
    if (self->range == 0)
        return "they are all the same";
    self->bin = self->range;
    for (size_t k = 1; k < count; k++)
        if (found->scratch[k] > found->scratch[k - 1])
            self->bin = fmin(self->bin, found->scratch[k] - found->scratch[k - 1]);
    if (found->activity.counts) {
        double offset = fabs(median_offset(found));
        if (low * high >= 0 && offset > fmax(self->range / 4, 2 * found->activity.cell[0]))
            return "they all have one sign, as if bin numbers or measured from one end";
        const char *mistake = find_wrong_scale(self);
        if (mistake)
            return mistake;
    }
    if (!found->activity.counts && share_of_sample(found, beyond) > 0.4 &&
        !has_additive_terms(&found->input))
        return "many lie beyond the ends of their lines, as if in ps";
    /* The resolution alone would put the 1st and 99th percentiles 4.65 sigma apart. */
    if (self->range < 1.5 * self->sigma)
        return "they vary less than --tof-fwhm would make them, as if in cm, m or ns";
    return NULL;
}

void check_time_of_flight(const evidence *found)
{
    const settings *given = found->input.given;
    double fwhm = found->input.chosen->model.tof_fwhm;
    if (fwhm == 0)
        return;
    if (fwhm < 5 * MM_PER_PS) {
        warn("a timing resolution of %g ps is finer than any scanner's, as if it were in ns; "
             "--tof-fwhm is in ps",
             fwhm / MM_PER_PS);
        return;
    }
    if (found->input.count < MIN_EVENTS)
        return;

    const char *path = given->columns[TERM_TOF] ? given->columns[TERM_TOF] : given->events;
    timing times = {.found = found, .sigma = fwhm / FWHM_PER_SIGMA};
    const char *mistake = find_mistake(&times);
    if (mistake)
        warn("the times of flight in %s do not fit the events: %s; %s", path, mistake,
             given->columns[TERM_TOF]
                 ? "--tof takes mm from the middle of the line, where 1 ps is 0.1499 mm"
                 : "CASToR's are in ps, as is --tof-fwhm");
    else if (found->activity.counts && fit_better_negated(&times))
        warn("the times of flight in %s fit the events better with the other sign; %s --tof-flip",
             path, given->flip_tof ? "leave out" : "give");
}
