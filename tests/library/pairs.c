/* Sorting columns of keys and values on one device, which the skeletons that group are built on. */
#include <stdlib.h>
#include <string.h>

#include "skeleton/pairs.h"
#include "support/objects.h"

/* Columns start this many elements into their buffers. */
enum { KEYS_AT = 3, VALUES_AT = 1 };

typedef struct {
    element key, value;
    bool is_signed, has_positions;
    uint64_t key_mask, max_key;
} pair_case;

typedef struct {
    uint64_t key, position; /* the key as an unsigned number of the same order */
} ranked;

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static device *first_device(void)
{
    return &test_context()->devices[0];
}

static void release(void *held)
{
    buffer_release(first_device(), held);
}

static place make_place(element type, uint64_t at, uint64_t count, const void *data)
{
    buffer *made = test_allocate(1, sizeof *made);
    EXPECT_OK(buffer_create(first_device(), (at + count) * type.size, made));
    test_defer(release, made);
    if (data)
        EXPECT_OK(buffer_write(first_device(), *made, at * type.size, count * type.size, data));
    return (place){*made, at};
}

static void expect_column(place found, element type, uint64_t count, const void *expected)
{
    void *read = test_allocate(count, type.size);
    EXPECT_OK(
        buffer_read(first_device(), found.in, found.offset * type.size, count * type.size, read));
    EXPECT_SAME(read, expected, count, type);
}

static char *in_order(const char *data, element type, const ranked *order, uint64_t count)
{
    char *ordered = test_allocate(count, type.size);
    for (uint64_t i = 0; i < count; i++)
        memcpy(ordered + i * type.size, data + order[i].position * type.size, type.size);
    return ordered;
}

static void expect_sorted(pair_case given, uint64_t count)
{
    size_t mark = test_mark();
    test_note("%" PRIu64 " pairs of %s and %s", count, given.key.name, given.value.name);
    char *keys = test_allocate(count, given.key.size),
         *values = random_elements(given.value, count);
    ranked *order = test_allocate(count, sizeof *order);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = random_bits() & given.key_mask;
        memcpy(keys + i * given.key.size, &key, given.key.size);
        if (given.has_positions)
            memcpy(values + i * given.value.size, &i, given.value.size);
        order[i] =
            (ranked){(key << (64 - 8 * given.key.size)) + ((uint64_t)given.is_signed << 63), i};
    }
    qsort(order, count, sizeof *order, compare_ranked);

    column key_column = {type_find(test_context(), given.key.name),
                         make_place(given.key, KEYS_AT, count, keys),
                         make_place(given.key, VALUES_AT, count, NULL)};
    column value_column = {.type = type_find(test_context(), given.value.name),
                           .to = make_place(given.value, KEYS_AT, count, NULL)};
    if (!given.has_positions)
        value_column.from = make_place(given.value, VALUES_AT, count, values);
    api_call opened = call_open(test_context(), "the test");
    skeleton_task task;
    task_begin(&task, &opened);
    EXPECT_OK(sort_pairs(&task, 0, count, key_column, value_column, given.max_key));

    expect_column(key_column.to, given.key, count, in_order(keys, given.key, order, count));
    expect_column(value_column.to, given.value, count, in_order(values, given.value, order, count));
    expect_column(key_column.from, given.key, count, keys);
    test_unwind(mark);
}

static void expect_sorted_at_any_length(pair_case given)
{
    const uint64_t counts[] = {0, 1, 700, 2048, 2049, 4608, 4609, 50021};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        expect_sorted(given, counts[i]);
}

/* With one pass for each byte that is not 0 in the mask, and one if there is none. */
TEST_EACH(signed_keys_carry_their_values, 5)
{
    const uint64_t masks[] = {0, 0x80000000, 0x00ff00ff, 0xffffff00, 0xffffffff};
    expect_sorted_at_any_length((pair_case){INT, UINT, true, false, masks[row], UINT64_MAX});
}

TEST_EACH(bounded_keys_give_their_positions, 5)
{
    const uint64_t bounds[] = {0, 255, 256, 0xfffff, 0xffffffff};
    expect_sorted_at_any_length((pair_case){LONG, UINT, true, true, bounds[row], bounds[row]});
}

TEST(wide_keys_carry_wide_values)
{
    element ulong2 = {"ulong2", 16};
    expect_sorted_at_any_length(
        (pair_case){LONG, ulong2, true, false, 0xf00000ff000000ff, UINT64_MAX});
}

TEST(few_pairs_are_sorted)
{
    pair_case given = {INT, UINT, true, false, 0x8000ffff, UINT64_MAX};
    expect_sorted(given, 300);
    expect_sorted(given, 2048 + 64 - KEYS_AT);
}

TEST(keys_and_values_of_every_width_are_sorted)
{
    if (!getenv("SKELTER_TEST_THOROUGH"))
        SKIP("it builds many kernels");
    const element keys[] = {{"char", 1}, {"ushort", 2}, UINT, LONG};
    const element values[] = {UCHAR, UINT, ULONG};
    for (size_t k = 0; k < COUNT_OF(keys); k++)
        for (size_t v = 0; v < COUNT_OF(values); v++)
            expect_sorted_at_any_length((pair_case){keys[k], values[v], keys[k].name[0] != 'u',
                                                    k % 2 == 0 && v > 0, UINT64_MAX, UINT64_MAX});
}
