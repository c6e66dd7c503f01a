/* Randoms from delayed events. */
#include "pet/rings.h"

#include <math.h>
#include <stdlib.h>

enum { AROUND = 12, RINGS = 4, CRYSTALS = AROUND * RINGS };

static void destroy(void *randoms)
{
    EXPECT_OK(skl_pet_randoms_destroy(randoms));
}

static skl_pet_randoms *make_randoms(const skl_pet_scanner *scanner)
{
    skl_pet_randoms *randoms = NULL;
    EXPECT_OK(skl_pet_randoms_create(make_model(&(reference_settings){.grid = ODD_GRID}, NULL),
                                     scanner, &randoms));
    test_defer(destroy, randoms);
    return randoms;
}

/* Every two detectors once, and every two rings in both orders. */
static void list_pairs(skl_pet_scanner *scanner)
{
    uint32_t(*detectors)[2] = test_allocate((size_t)AROUND * AROUND, sizeof *detectors);
    uint32_t(*rings)[2] = test_allocate((size_t)RINGS * RINGS, sizeof *rings);
    for (uint32_t k = 0; k < AROUND * AROUND; k++)
        if (k % AROUND < k / AROUND) {
            detectors[scanner->detector_pair_count][0] = k % AROUND;
            detectors[scanner->detector_pair_count++][1] = k / AROUND;
        }
    for (uint32_t k = 0; k < RINGS * RINGS; k++) {
        rings[scanner->ring_pair_count][0] = k % RINGS;
        rings[scanner->ring_pair_count++][1] = k / RINGS;
    }
    scanner->ring_size = AROUND;
    scanner->detector_pairs = (const uint32_t(*)[2])detectors;
    scanner->ring_pairs = (const uint32_t(*)[2])rings;
}

/* Each pair that the limits allow gets exactly x_a x_b delayed events, so the fit must find x. Row
 * 1 describes the same scanner by rings. */
TEST_EACH(the_fit_finds_the_rates_that_made_the_delayed_events, 2)
{
    skl_pet_scanner scanner = centred_rings(AROUND, RINGS, 30, 5);
    scanner.max_axial_difference = 10;
    scanner.min_angle = M_PI / 3;
    if (row == 1)
        list_pairs(&scanner);
    double rates[CRYSTALS];
    for (int a = 0; a < CRYSTALS; a++)
        rates[a] = (double)random_below(5);
    uint32_t(*delayed)[2] = test_allocate((size_t)8 * CRYSTALS * CRYSTALS, sizeof *delayed);
    size_t count = 0;
    for (int a = 0; a < CRYSTALS; a++)
        for (int b = 0; b < a; b++) {
            int apart = abs(a % AROUND - b % AROUND);
            bool pairs = a / AROUND - b / AROUND <= 2 && apart >= 2 && apart <= AROUND - 2;
            for (int k = 0; pairs && k < rates[a] * rates[b]; k++, count++) {
                delayed[count][k % 2] = (uint32_t)a;
                delayed[count][1 - k % 2] = (uint32_t)b;
            }
        }

    skl_pet_randoms *randoms = make_randoms(&scanner);
    float singles[CRYSTALS];
    EXPECT_OK(skl_pet_randoms_count(randoms, make_vector(PAIR, 100, LAST_RANK, delayed)));
    EXPECT_OK(skl_pet_randoms_fit(randoms, NULL));
    EXPECT_OK(
        skl_pet_randoms_count(randoms, make_vector(PAIR, count - 100, RAGGED, delayed + 100)));
    EXPECT_OK(
        skl_pet_randoms_count(randoms, make_vector(PAIR, 1, EVEN, (uint32_t[]){3, CRYSTALS})));
    EXPECT_OK(skl_pet_randoms_fit(randoms, singles));
    expect_close(singles, rates, CRYSTALS);

    skl_pet_event *prompts = events_between(&scanner, delayed, count);
    prompts[5].additive = 3;
    skl_vector *events = make_vector(EVENT, count, EVEN, prompts);
    EXPECT_OK(
        skl_pet_randoms_add(randoms, 0.25, make_vector(PAIR, count, RAGGED, delayed), events));
    const skl_pet_event *found = contents(events, EVENT);
    for (size_t i = 0; i < count; i++) {
        double expected = prompts[i].additive + rates[delayed[i][0]] * rates[delayed[i][1]] / 4;
        EXPECT(fabs(found[i].additive / expected - 1) < TOLERANCE, "event %zu has %g, not %g", i,
               (double)found[i].additive, expected);
    }
}

TEST(randoms_need_a_fit_and_are_0_without_delayed_events)
{
    skl_pet_scanner scanner = centred_rings(AROUND, RINGS, 30, 5);
    skl_pet_randoms *randoms = make_randoms(&scanner);
    skl_vector *pairs = make_vector(PAIR, 1, EVEN, NULL),
               *events = make_vector(EVENT, 1, EVEN, NULL);
    float singles[CRYSTALS];
    EXPECT_ERROR(SKL_ERR_STATE, skl_pet_randoms_add(randoms, 1, pairs, events), "fit must succeed");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_pet_randoms_count(randoms, events), "must have uint2");
    EXPECT_OK(skl_pet_randoms_fit(randoms, singles));
    EXPECT_SAME(singles, (float[CRYSTALS]){0}, CRYSTALS, FLOAT);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_pet_randoms_add(randoms, -1, pairs, events), "share is -1");
}
