/* Planning for far more devices than a test can start. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "layout/fetch.h"
#include "layout/levels.h"
#include "support/objects.h"

enum { DEVICES = 10000, RANK_STEP = 1111 };
static const uint64_t length = UINT64_C(1) << 44;

static void release(void *cuts)
{
    cuts_release(cuts);
}

static const struct cuts *random_cuts(void)
{
    uint64_t *counts = test_allocate(DEVICES, sizeof *counts), left = length;
    for (int d = 0; d + 1 < DEVICES; d++) {
        counts[d] = random_below(4) ? random_below(2 * (left / (uint64_t)(DEVICES - d))) : 0;
        left -= counts[d];
    }
    counts[DEVICES - 1] = left;
    struct cuts *cuts = test_allocate(1, sizeof *cuts);
    EXPECT_OK(cuts_from_counts(DEVICES, counts, cuts));
    test_defer(release, cuts);
    return cuts;
}

static uint64_t elements_in(const stream_list *list)
{
    uint64_t total = 0;
    for (size_t i = 0; i < list->stream_count; i++)
        total += list->streams[i].length;
    return total;
}

/* Plans are kept by these digests. All cuts into 2 or 3 parts of up to 7 elements each are compared
 * with each other, whether a formula or a table stands for it. */
TEST_EACH(only_equal_cuts_have_the_same_digest, 2)
{
    enum { CHOICES = 8 };
    int parts = 2 + row, count = row == 0 ? CHOICES * CHOICES : CHOICES * CHOICES * CHOICES;
    struct cuts *all = test_allocate((uint64_t)count, sizeof *all);
    for (int i = 0; i < count; i++) {
        const uint64_t counts[] = {(uint64_t)i % CHOICES, (uint64_t)i / CHOICES % CHOICES,
                                   (uint64_t)i / CHOICES / CHOICES};
        EXPECT_OK(cuts_from_counts(parts, counts, &all[i]));
        test_defer(release, &all[i]);
        for (int part = 0; part < parts; part++)
            ck_assert_uint_eq(range_count(cuts_part(&all[i], part)), counts[part]);
        for (int j = 0; j <= i; j++)
            EXPECT(digest_equal(cuts_digest(&all[i]), cuts_digest(&all[j])) == (i == j) &&
                       cuts_equal(&all[i], &all[j]) == (i == j),
                   "cuts %d and %d", i, j);
    }
}

/* Between two random sets of cuts, and onto one device; with a rank for each device. */
TEST_EACH(plans_for_10000_devices_send_and_receive_each_element_once, 2)
{
    const struct cuts single = cuts_single(DEVICES, length);
    const struct cuts *from = random_cuts(), *to = row == 1 ? &single : random_cuts();
    double slowest = 0;
    for (int rank = 0; rank < DEVICES; rank += RANK_STEP) {
        plan made = {.own = {(uint64_t)rank, (uint64_t)rank + 1}};
        clock_t start = clock();
        EXPECT_OK(plan_redistribution(from, to, &made));
        EXPECT_OK(plan_finish(&made));
        slowest = fmax(slowest, (double)(clock() - start) / CLOCKS_PER_SEC);
        uint64_t kept = made.self_copy_count > 0 ? made.self_copies->count : 0;
        ck_assert_uint_eq(kept + elements_in(&made.sent), range_count(cuts_part(from, rank)));
        ck_assert_uint_eq(kept + elements_in(&made.received), range_count(cuts_part(to, rank)));
        plan_free(&made);
    }
    printf("the slowest plan took %.2f ms of CPU time, ", 1e3 * slowest);
}

/* Running a plan visits its streams and nothing else, and its rounds follow from max_streams. */
TEST(halos_of_10000_devices_have_two_neighbours)
{
    enum { ROW = 1000, ROWS_EACH = 50 };
    const grid shape = {
        2,
        {{ROW, 1, SKL_CLAMP}, {(uint64_t)ROWS_EACH * DEVICES, 2, SKL_PERIODIC}, {1, 0, SKL_CLAMP}},
        (uint64_t)ROW * ROWS_EACH * DEVICES};
    const struct cuts even = cuts_even(DEVICES, shape.length);
    for (int rank = 0; rank < DEVICES; rank += RANK_STEP) {
        plan made = {.own = {(uint64_t)rank, (uint64_t)rank + 1}};
        EXPECT_OK(plan_halos(&even, &shape, &made));
        EXPECT_OK(plan_finish(&made));
        ck_assert_uint_eq(made.max_streams, 2);
        ck_assert_uint_eq(made.sent.stream_count, 2);
        ck_assert_uint_eq(made.received.stream_count, 2);
        ck_assert_uint_eq(elements_in(&made.sent), 2UL * 2 * ROW);
        plan_free(&made);
    }
}

/* A node sends every block but its own, once, however many devices it has. */
TEST_EACH(a_node_sends_one_vector_in_a_merge, 4)
{
    const uint64_t node_size = (const uint64_t[]){1, 2, 8, 100}[row];
    const struct cuts nodes = cuts_even((int)(DEVICES / node_size), DEVICES),
                      *blocks = random_cuts();
    const range node = cuts_part(&nodes, 7);
    uint64_t sent = 0;
    for (uint64_t device = node.first; device < node.end; device++) {
        plan made = {.own = {device, device + 1}};
        EXPECT_OK(plan_level(&(level_request){&nodes, blocks, BETWEEN_NODES, NULL}, &made));
        EXPECT_OK(plan_finish(&made));
        ck_assert_uint_le(made.sent.stream_count, made.max_streams);
        ck_assert_uint_le(made.received.stream_count, made.max_streams);
        sent += elements_in(&made.sent);
        plan_free(&made);
    }
    ck_assert_uint_eq(sent,
                      length - range_count(cuts_span(blocks, (int)node.first, (int)node.end)));
}
