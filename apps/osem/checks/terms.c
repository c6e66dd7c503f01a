/* Checks the events' multiplicative factors and additive terms, and the initial image against
 * them. In an event without an additive term the factor cancels out of the update, so only a
 * factor of 0 matters there. */
#include "evidence.h"

static const char *source_of(const check_input *input, term_role role)
{
    return input->given->columns[role] ? input->given->columns[role] : input->given->events;
}

/* The least-squares slope of the factors' logarithms against the mu-maps' line integrals. It is
 * -1 if the factors hold the attenuation, and 1 if they hold its correction. Gives 0 if the
 * sample cannot tell. */
static double slope_with_attenuation(const check_input *input)
{
    enum { MAX_LINES = 2048 };
    size_t lines = input->count < MAX_LINES ? input->count : MAX_LINES;
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t k = 0; k < lines; k++) {
        const skl_pet_event *event = &input->events[k * input->count / lines];
        if (event->multiplicative > 0) {
            double integral = attenuation_along(input->maps, event);
            double factor = log((double)event->multiplicative);
            n++;
            x += integral;
            y += factor;
            xx += integral * integral;
            xy += integral * factor;
        }
    }
    double variance = n >= 5 * MIN_EVENTS ? xx / n - x * x / (n * n) : 0;
    return variance > 0.2 * 0.2 ? (xy / n - x * y / (n * n)) / variance : 0;
}

static void check_factors(const evidence *found)
{
    const check_input *input = &found->input;
    const char *path = input->given->columns[TERM_MULTIPLICATIVE];
    if (!path)
        return;
    size_t zeros = 0;
    for (size_t k = 0; k < input->count; k++) {
        found->scratch[k] = input->events[k].multiplicative;
        zeros += found->scratch[k] == 0;
    }
    if (share_of_sample(found, zeros) > 0.5) {
        warn("--multiplicative %s is 0 for %.0f%% of the events, which leaves them out; a pair "
             "that recorded an event has a factor above 0",
             path, 100 * share_of_sample(found, zeros));
        return;
    }
    if (!has_additive_terms(input) || input->count < MIN_EVENTS)
        return;

    /* Corrections for attenuation start at 1, beside the object, and are large through it. */
    double lowest = quantile(found->scratch, input->count, 0.01);
    double slope = slope_with_attenuation(input);
    if (slope > 0.6 ||
        (lowest >= 1 && lowest < 2 && quantile(found->scratch, input->count, 0.5) > 2.5 * lowest))
        warn("--multiplicative %s looks like corrections, which are large where events are lost; "
             "give their reciprocals",
             path);
    else if (slope < -0.6)
        warn("--multiplicative %s already holds the attenuation, and --mu-map applies it again; "
             "leave out --mu-map",
             path);
}

/* How many of the scanner's pairs lie within the range that the events cover. */
static double pairs_in_range(const evidence *found)
{
    enum { DRAWS = 1 << 14 };
    const check_input *input = &found->input;
    for (size_t k = 0; k < input->count; k++) {
        segment line = segment_of(&input->events[k]);
        found->scratch[k] = segment_radius(&line, 0, 1);
    }
    double radius = quantile(found->scratch, input->count, 0.99), within = 0;
    for (uint64_t k = 0; k < DRAWS; k++) {
        skl_pet_event pair;
        if (draw_pair(found, k, &pair)) {
            segment line = segment_of(&pair);
            within += segment_radius(&line, 0, 1) <= radius;
        }
    }
    skl_pet_scanner pairs = scanner_pairs(&input->data->machine);
    return within / DRAWS * (double)skl_pet_pair_count(&pairs);
}

/* A pair with an additive term b expects at least b events, so the sum of 1 / b over its events
 * is expected to be at least 1. Over the whole scan, that sum is then at least the number of
 * pairs. With time of flight, b is per mm, and the bound is multiplied by the coincidence
 * window's length. If the sum falls short, the terms promise more events than there are. */
static void check_additive(const evidence *found)
{
    const check_input *input = &found->input;
    if (!has_additive_terms(input) || input->count < 5 * (size_t)MIN_EVENTS ||
        input->data->machine.kind == SCANNER_NONE)
        return;
    double reciprocals = 0, coincidence_window = 1;
    for (size_t k = 0; k < input->count; k++) {
        if (input->events[k].additive == 0)
            return;
        reciprocals += 1 / (double)input->events[k].additive;
        found->scratch[k] = input->events[k].tof;
    }
    if (input->chosen->model.tof_fwhm > 0)
        coincidence_window = quantile(found->scratch, input->count, 0.99) -
                             quantile(found->scratch, input->count, 0.01);
    reciprocals *= (double)input->data->counts.used / (double)input->count;
    double excess = pairs_in_range(found) * coincidence_window / reciprocals;
    if (excess > 1.4)
        warn("the additive terms in %s promise at least %.3g times the events that there are; "
             "--additive takes the expected randoms and scatter of one pair during the frame%s",
             source_of(input, TERM_ADDITIVE), excess,
             input->chosen->model.tof_fwhm > 0 ? ", per mm of its line" : "");
}

void check_terms(const evidence *found)
{
    check_factors(found);
    check_additive(found);
}

/* Without additive terms the first update brings any level to the right one. With them, an image
 * that is too faint grows by only the ratio of prompts to additive terms in each update. */
void check_initial_image(const check_input *input, double matched_level)
{
    if (matched_level < 20)
        return;
    const skl_pet_settings *model = &input->chosen->model;
    box grid = box_of_grid(&model->grid);
    size_t crossing = 0, mostly_additive = 0;
    for (size_t k = 0; k < input->count; k++) {
        const skl_pet_event *event = &input->events[k];
        segment line = segment_of(event);
        double range[2];
        if (box_clip(&grid, line.from, line.step, range)) {
            double projection = model->tof_fwhm > 0 ? 1 : (range[1] - range[0]) * line.length;
            crossing++;
            mostly_additive += event->additive > event->multiplicative * projection;
        }
    }
    if (2 * mostly_additive > crossing)
        warn("the image starts at 1, far below the %.3g that the events call for, and the additive "
             "terms keep it from rising quickly; give --initial matched",
             matched_level);
}
