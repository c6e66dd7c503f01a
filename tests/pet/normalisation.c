/* Normalisation, in events and in the sensitivity; and decay. */
#include "pet/rings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static skl_pet_model *plain_model(void)
{
    return make_model(&(reference_settings){.grid = ODD_GRID}, NULL);
}

static float *factors_of(skl_pet_model *model, const skl_pet_scanner *scanner, uint32_t (*pairs)[2],
                         size_t count)
{
    skl_vector *events = make_vector(EVENT, count, RAGGED, events_between(scanner, pairs, count));
    EXPECT_OK(skl_pet_normalise(model, make_vector(PAIR, count, EVEN, pairs), events));
    const skl_pet_event *found = contents(events, EVENT);
    float *factors = test_allocate(count, sizeof *factors);
    for (size_t i = 0; i < count; i++)
        factors[i] = found[i].multiplicative;
    return factors;
}

/* Each row is "u v det1 ring1 det2 ring2 efficiency". Both orders of a pair must give it. */
TEST(an_mmrs_factors_are_stirs)
{
    enum { ROWS = 2100 };
    const float *file = shared_floats("mmr_norm/norm.n", SKL_PET_MMR_FLOATS);
    FILE *table = file ? fopen(shared_path("stir_results/norm_efficiencies.txt"), "r") : NULL;
    if (!table)
        SKIP("the mMR's normalisation is not under SKELTER_TEST_DATA");
    uint32_t pairs[2 * ROWS][2];
    double expected[2 * ROWS];
    size_t count = 0;
    for (char line[256], *at; count < COUNT_OF(pairs) && (at = fgets(line, sizeof line, table));) {
        double numbers[7];
        if (*at == '#')
            continue;
        for (int k = 0; k < 7; k++)
            numbers[k] = strtod(at, &at);
        pairs[count][0] = pairs[count + 1][1] = (uint32_t)(numbers[3] * 504 + numbers[2]);
        pairs[count][1] = pairs[count + 1][0] = (uint32_t)(numbers[5] * 504 + numbers[4]);
        expected[count] = expected[count + 1] = numbers[6];
        count += 2;
    }
    ck_assert_int_eq(fclose(table), 0);
    ck_assert_uint_eq(count, COUNT_OF(pairs));

    skl_pet_scanner scanner = centred_rings(504, 64, 335, 4.0625);
    skl_pet_model *model = plain_model();
    EXPECT_OK(
        skl_pet_model_set_normalisation(model, &scanner, &(skl_pet_normalisation){.mmr = file}));
    const float *found = factors_of(model, &scanner, pairs, count);
    /* Each side rounds five operations, by 6e-8 at most. */
    for (size_t i = 0; i < count; i++)
        EXPECT(fabs(found[i] - expected[i]) <= 6e-7 * expected[i], "row %zu is %.8g, not %.8g",
               i / 2, (double)found[i], expected[i]);
}

/* On a circle, a chord of length c meets both radii at the cosine c / 2R. A line that rises by h
 * along it so has the solid angle (c^2 / (c^2 + h^2))^2, over that of a diameter. */
static double cylinders_solid_angle(const skl_pet_event *line)
{
    double chord = hypot((double)line->from[0] - line->to[0], (double)line->from[1] - line->to[1]);
    return pow(cos(atan2((double)line->from[2] - line->to[2], chord)), 4);
}

TEST_EACH(factors_enter_events_and_the_sensitivity_alike, 3)
{
    enum { CRYSTALS = 40 * 5, PAIRS = CRYSTALS * (CRYSTALS - 1) / 2 };
    skl_pet_scanner scanner = centred_rings(40, 5, 30, 9);
    skl_pet_normalisation given = {
        .efficiencies =
            row == 1 ? NULL : filled_image(&(skl_pet_grid){.size = {CRYSTALS, 1, 1}}, 0, 30),
        .pair_factors =
            row == 2 ? filled_image(&(skl_pet_grid){.size = {PAIRS, 1, 1}}, 0, 1e-4f) : NULL,
        .solid_angle = row > 0};
    uint32_t(*pairs)[2] = test_allocate(PAIRS, sizeof *pairs);
    for (uint32_t a = 0, i = 0; a < CRYSTALS; a++)
        for (uint32_t b = 0; b < a; b++, i++) {
            pairs[i][i % 2] = a;
            pairs[i][1 - i % 2] = b;
        }

    reference_settings settings = {.grid = ODD_GRID};
    size_t voxels = reference_voxels(&settings.grid);
    const skl_pet_event *lines = events_between(&scanner, pairs, PAIRS);
    double *factors = test_allocate(PAIRS, sizeof *factors);
    double *sensitivity = test_allocate(voxels, sizeof *sensitivity);
    for (size_t i = 0; i < PAIRS; i++) {
        factors[i] = given.solid_angle ? cylinders_solid_angle(&lines[i]) : 1;
        if (given.efficiencies)
            factors[i] *= (double)given.efficiencies[pairs[i][0]] * given.efficiencies[pairs[i][1]];
        if (given.pair_factors)
            factors[i] *= given.pair_factors[i];
        reference_back_project(&settings, &lines[i], factors[i], sensitivity);
    }

    skl_pet_model *model = plain_model();
    skl_vector *image = make_image(model, NULL);
    EXPECT_OK(skl_pet_model_set_normalisation(model, &scanner, &given));
    expect_close(factors_of(model, &scanner, pairs, PAIRS), factors, PAIRS);
    EXPECT_OK(skl_pet_sensitivity(model, &scanner, UINT64_MAX, NULL, image, NULL));
    expect_close(image_values(model, image), sensitivity, voxels);

    EXPECT_OK(skl_pet_model_set_normalisation(model, NULL, NULL));
    ck_assert(factors_of(model, &scanner, pairs, PAIRS)[7] == 1);
}

/* Two plates 100 apart face each other. A line that is 75 off has the cosine 0.8 at both. */
TEST(the_solid_angle_follows_the_normals)
{
    const float crystals[][3] = {{-50, 0, 0}, {50, 0, 0}, {50, 75, 0}};
    const float normals[][3] = {{2, 0, 0}, {-1, 0, 0}, {1, 0, 0}};
    skl_pet_scanner scanner = {.crystals = crystals, .crystal_count = 3};
    skl_pet_model *model = plain_model();
    EXPECT_OK(skl_pet_model_set_normalisation(
        model, &scanner, &(skl_pet_normalisation){.solid_angle = 1, .normals = normals}));
    expect_close(factors_of(model, &scanner, (uint32_t[][2]){{0, 1}, {2, 0}, {1, 2}, {1, 1}}, 4),
                 (double[]){1, 0.8 * 0.8 / (1.25 * 1.25), 0, 0}, 4);
}

TEST_EACH(an_event_without_crystals_gets_the_solid_angle_alone, 2)
{
    skl_pet_scanner scanner = centred_rings(4, 2, 20, 30);
    const float *efficiencies = filled_image(&(skl_pet_grid){.size = {8, 1, 1}}, 1, 2);
    skl_pet_model *model = plain_model();
    EXPECT_OK(skl_pet_model_set_normalisation(
        model, &scanner,
        &(skl_pet_normalisation){.efficiencies = row ? efficiencies : NULL, .solid_angle = 1}));
    skl_vector *event =
        make_vector(EVENT, 1, EVEN, events_between(&scanner, (uint32_t[][2]){{0, 6}}, 1));
    EXPECT_OK(
        skl_pet_normalise(model, make_vector(PAIR, 1, EVEN, (uint32_t[]){0, UINT32_MAX}), event));
    ck_assert_float_eq_tol(((skl_pet_event *)contents(event, EVENT))->multiplicative,
                           row ? 0 : 0.4096f, 1e-6f);
}

TEST(a_bad_normalisation_is_refused_and_changes_nothing)
{
    skl_pet_scanner scanner = centred_rings(4, 1, 20, 0), other = centred_rings(5, 1, 20, 0);
    skl_pet_model *model = plain_model();
    const struct {
        skl_pet_normalisation given;
        const char *words;
    } cases[] = {
        {{.efficiencies = (float[]){1, 1, -1, 1}}, "number 2 of the crystals' efficiencies is -1"},
        {{.efficiencies = (float[]){0, 0, 0, 0}}, "all 0"},
        {{.efficiencies = (float[]){1e12f, 1, 1, 1}}, "scale it"},
        {{.pair_factors = (float[]){1, 1, 1, 1, 1, NAN}}, "number 5"},
        {{.mmr = test_allocate(SKL_PET_MMR_FLOATS, sizeof(float))}, "for 32256 crystals"},
        {{.solid_angle = 1, .normals = (const float[4][3]){{1}, {1}}}, "normal for crystal 2"},
    };
    EXPECT_OK(skl_pet_model_set_normalisation(
        model, &scanner, &(skl_pet_normalisation){.efficiencies = (float[]){2, 3, 4, 5}}));
    for (size_t k = 0; k < COUNT_OF(cases); k++)
        EXPECT_ERROR(SKL_ERR_ARGUMENT,
                     skl_pet_model_set_normalisation(model, &scanner, &cases[k].given),
                     cases[k].words);
    ck_assert(factors_of(model, &scanner, (uint32_t[][2]){{1, 3}}, 1)[0] == 15);
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pet_sensitivity(model, &other, 9, NULL, make_image(model, NULL), NULL),
                 "the model's normalisation is for 4");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_pet_normalise(model, make_vector(PAIR, 2, EVEN, NULL),
                                   make_vector(EVENT, 3, EVEN, NULL)),
                 "2 pairs for 3 events");
}

TEST(rates_undo_decay_and_branching)
{
    const skl_pet_isotope *fluorine = skl_pet_isotope_at(0);
    ck_assert_str_eq(fluorine->name, "F-18");
    ck_assert_double_eq_tol(3600 * skl_pet_rate_factor(fluorine, 0, 3600), 1.2424, 5e-5);
    ck_assert_double_eq_tol(skl_pet_rate_factor(&(skl_pet_isotope){"", 10, 0.5}, 30, 1e-6), 16e6,
                            1);
    ck_assert(skl_pet_rate_factor(NULL, 30, 4) == 0.25);
    ck_assert_ptr_null(skl_pet_isotope_at(8));
}
