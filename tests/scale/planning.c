/* Planning a redistribution for far more devices than a test can start. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "layout/plan.h"
#include "support/objects.h"

enum { DEVICES = 10000 };

static uint64_t *random_cuts(uint64_t length)
{
    uint64_t *cuts = test_allocate(DEVICES + 1, sizeof *cuts);
    for (int d = 1; d < DEVICES; d++) {
        uint64_t fair = (length - cuts[d - 1]) / (uint64_t)(DEVICES - d + 1);
        cuts[d] = cuts[d - 1] + (random_below(4) ? random_below(2 * fair) : 0);
    }
    cuts[DEVICES] = length;
    return cuts;
}

static uint64_t elements_in(const piece_list *list)
{
    uint64_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += range_count(list->items[i].elements);
    return total;
}

/* Between two random sets of cuts, and onto one device; with a rank for each device. */
TEST_EACH(plans_for_10000_devices_send_and_receive_each_element_once, 2)
{
    uint64_t length = UINT64_C(1) << 44;
    uint64_t *from = random_cuts(length);
    uint64_t *to = random_cuts(length);
    uint64_t *rank_cuts = test_allocate(DEVICES + 1, sizeof *rank_cuts);
    double slowest = 0;
    cuts_set_even(rank_cuts, DEVICES, DEVICES);
    if (row == 1)
        cuts_set_single(to, DEVICES, length);

    for (int rank = 0; rank < DEVICES; rank += 1111) {
        transfer_request request = {from, rank_cuts, DEVICES, DEVICES, rank, wants_own_part, to};
        transfer_plan plan;
        clock_t start = clock();
        EXPECT_OK(plan_transfer(&request, &plan));
        slowest = fmax(slowest, (double)(clock() - start) / CLOCKS_PER_SEC);
        uint64_t kept = elements_in(&plan.kept);
        ck_assert_uint_eq(kept + elements_in(&plan.sent), from[rank + 1] - from[rank]);
        ck_assert_uint_eq(kept + elements_in(&plan.received), to[rank + 1] - to[rank]);
        plan_free(&plan);
    }
    printf("the slowest plan took %.2f ms of CPU time, ", 1e3 * slowest);
}
