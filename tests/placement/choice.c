/* The choice of devices, against a search through every possible one. */
#include <check.h>
#include <limits.h>
#include <stdlib.h>

#include "placement/choice.h"

enum { MAX_SIDE = 5, MAX_PAIRS = 12, IMPOSSIBLE = INT_MAX };

/* The first three aims as one number, each outweighing all that follow. */
static int badness(const choice_problem *problem, unsigned pairs)
{
    int loads[2 * MAX_SIDE] = {0}, total = 0;
    for (int pair = 0; pair < problem->ranks * problem->devices; pair++) {
        if (!(pairs >> pair & 1))
            continue;
        int rank = pair / problem->devices;
        if (problem->distance[pair] == CHOICE_UNSEEN || ++loads[rank] > problem->max_devices[rank])
            return IMPOSSIBLE;
        loads[problem->ranks + pair % problem->devices]++;
        total += problem->distance[pair];
    }
    for (int v = 0; v < problem->ranks + problem->devices; v++)
        total += loads[v] == 0 ? 1000000 : 100 * loads[v] * (loads[v] - 1);
    return total;
}

static int draw(unsigned *seed, int below)
{
    return rand_r(seed) % below;
}

START_TEST(no_choice_is_better)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        int distance[MAX_PAIRS], max_devices[MAX_SIDE], locality[MAX_SIDE];
        int ranks = 1 + draw(&seed, MAX_SIDE), devices = 1 + draw(&seed, MAX_SIDE);
        if (ranks * devices > MAX_PAIRS)
            continue;
        for (int pair = 0; pair < ranks * devices; pair++)
            distance[pair] = draw(&seed, 4) - 1;
        for (int v = 0; v < MAX_SIDE; v++) {
            max_devices[v] = draw(&seed, 2) ? INT_MAX : 1 + draw(&seed, 2);
            locality[v] = v / 2;
        }
        choice_problem problem = {ranks, devices, distance, max_devices, locality};

        bool drives[MAX_PAIRS] = {false};
        ck_assert(choose_devices(&problem, drives));
        unsigned chosen = 0;
        for (int pair = 0; pair < ranks * devices; pair++)
            chosen |= (unsigned)drives[pair] << pair;
        int best = IMPOSSIBLE;
        for (unsigned pairs = 0; pairs < 1U << ranks * devices; pairs++) {
            int tried = badness(&problem, pairs);
            best = tried < best ? tried : best;
        }
        ck_assert_msg(badness(&problem, chosen) == best, "trial %d: %d, but %d is possible", trial,
                      badness(&problem, chosen), best);
    }
}
END_TEST

START_TEST(a_device_that_is_taken_is_avoided)
{
    bool drives[] = {false, false, true, false};
    ck_assert(choose_devices(
        &(choice_problem){2, 2, (int[]){0, 1, 0, 0}, (int[]){INT_MAX, 0}, (int[]){0, 1}}, drives));
    ck_assert(!drives[0] && drives[1] && drives[2] && !drives[3]);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("choice");
    tcase_add_test(cases, no_choice_is_better);
    tcase_add_test(cases, a_device_that_is_taken_is_avoided);
    Suite *suite = suite_create("placement");
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
