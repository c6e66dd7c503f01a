#include "objects.h"

#include <stdio.h>
#include <string.h>

#include "skelter_cl.h"

static void destroy_vector(void *vector)
{
    EXPECT_OK(skl_vector_destroy(vector));
}

static void destroy_function(void *function)
{
    EXPECT_OK(skl_function_destroy(function));
}

static void finalize(void *context)
{
    EXPECT_OK(skl_finalize(context));
}

skl_vector *adopt(skl_vector *vector)
{
    test_defer(destroy_vector, vector);
    return vector;
}

skl_context *make_context(MPI_Comm comm, const char *options)
{
    skl_context *context = NULL;
    EXPECT_OK(skl_init(comm, test_format("errors=return %s", options), &context));
    test_defer(finalize, context);
    return context;
}

skl_function *make_function(const char *source)
{
    skl_function *function = NULL;
    EXPECT_OK(skl_function_create(test_context(), source, &function));
    test_defer(destroy_function, function);
    return function;
}

skl_function *make_operator(const char *source, const char *identity)
{
    skl_function *op = NULL;
    EXPECT_OK(skl_operator_create(test_context(), source, identity, &op));
    test_defer(destroy_function, op);
    return op;
}

skl_vector *make_index_view(uint64_t length)
{
    skl_vector *view = NULL;
    EXPECT_OK(skl_index_view(test_context(), length, &view));
    return adopt(view);
}

skl_vector *make_map_view(skl_function *f, skl_vector *x, const skl_arg *args)
{
    skl_vector *view = NULL;
    EXPECT_OK(skl_map_view(f, x, args, &view));
    return adopt(view);
}

skl_vector *make_zip_view(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args)
{
    skl_vector *view = NULL;
    EXPECT_OK(skl_zip_view(f, x, y, args, &view));
    return adopt(view);
}

skl_vector *make_filtered(skl_function *keep, skl_vector *x, const skl_arg *args)
{
    skl_vector *kept = NULL;
    EXPECT_OK(skl_filter(keep, x, args, &kept));
    return adopt(kept);
}

static uint64_t rank_start(uint64_t length, layout where, int rank)
{
    uint64_t ranks = (uint64_t)test_ranks();
    if (rank == test_ranks())
        return length;
    if (rank == 0 || where == LAST_RANK)
        return 0;
    uint64_t step = rank == 2 ? 1 : (uint64_t)rank;
    uint64_t start = (length * step * step / (ranks * ranks)) | 1;
    return start < length ? start : length;
}

static skl_vector *wrap_share(element type, uint64_t length, layout where, char *data)
{
    uint64_t first = rank_start(length, where, test_rank());
    uint64_t count = rank_start(length, where, test_rank() + 1) - first;
    skl_vector *vector = NULL;
    EXPECT_OK(skl_vector_wrap(test_context(), type.name, data + first * type.size, count, &vector));
    return adopt(vector);
}

skl_vector *make_wrapped(element type, uint64_t length, void *data)
{
    return wrap_share(type, length, RAGGED, data);
}

static uint64_t *scattered_cuts(uint64_t length)
{
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    uint64_t *cuts = test_allocate(devices + 1, sizeof *cuts);
    uint64_t left = length;
    for (uint64_t device = 0; device < devices; device++) {
        cuts[device + 1] = random_below(3) ? random_below(left + 1) : 0;
        left -= cuts[device + 1];
    }
    cuts[random_below(devices) + 1] += left;
    for (uint64_t device = 0; device < devices; device++)
        cuts[device + 1] += cuts[device];
    return cuts;
}

skl_vector *make_vector(element type, uint64_t length, layout where, const void *data)
{
    skl_vector *vector = NULL;
    if (where == SCATTERED) {
        EXPECT_OK(
            skl_vector_create_cut(test_context(), type.name, scattered_cuts(length), &vector));
    } else if (where == RAGGED || where == LAST_RANK) {
        size_t mark = test_mark();
        skl_vector *model = wrap_share(UCHAR, length, where, test_allocate(length, 1));
        EXPECT_OK(skl_vector_create_like(model, type.name, &vector));
        test_unwind(mark);
    } else {
        EXPECT_OK(skl_vector_create(test_context(), type.name, length, &vector));
    }
    EXPECT(skl_vector_length(vector) == length, "a new vector has the wrong length");
    if (where == COPIED || where == SINGLE)
        EXPECT_OK(skl_vector_distribute(vector, where == COPIED ? SKL_COPY : SKL_SINGLE));
    if (data)
        EXPECT_OK(skl_vector_write(vector, 0, length, data));
    return adopt(vector);
}

void *contents(skl_vector *vector, element type)
{
    uint64_t length = skl_vector_length(vector);
    void *data = test_allocate(length, type.size);
    memset(data, 0xa5, length * type.size);
    EXPECT_OK(skl_vector_read(vector, 0, length, data));
    return data;
}

uint64_t *cuts_of(skl_vector *vector)
{
    int devices = skl_device_count(test_context());
    int own = skl_local_device_count(test_context());
    int before = 0;
    MPI_Scan(&own, &before, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    before -= own;

    uint64_t *cuts = test_allocate((uint64_t)devices + 1, sizeof *cuts);
    skl_cl_part *parts = test_allocate((uint64_t)own, sizeof *parts);
    EXPECT_OK(skl_cl_acquire(vector, SKL_READ, parts));
    EXPECT_OK(skl_vector_release(vector));
    for (int device = 0; device < own; device++)
        cuts[before + device] = parts[device].first;
    MPI_Allreduce(MPI_IN_PLACE, cuts, devices, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    cuts[devices] = skl_vector_length(vector);
    return cuts;
}

bool same_cuts(const uint64_t *left, const uint64_t *right)
{
    size_t count = (size_t)skl_device_count(test_context()) + 1;
    return memcmp(left, right, count * sizeof *left) == 0;
}

/* The first bytes, most significant first, so that an integer reads as itself. */
static const char *hexadecimal(const unsigned char *bytes, size_t size)
{
    size_t shown = size < 16 ? size : 16;
    char *text = test_allocate(2 * shown + 1, 1);
    for (size_t i = 0; i < shown; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", bytes[shown - 1 - i]);
    return text;
}

void expect_same(const char *file, int line, const void *found, const void *expected,
                 uint64_t count, element type)
{
    if (memcmp(found, expected, count * type.size) == 0)
        return;
    const unsigned char *left = found;
    const unsigned char *right = expected;
    uint64_t first = 0;
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < count; i++)
        if (memcmp(left + i * type.size, right + i * type.size, type.size) != 0 && wrong++ == 0)
            first = i;
    test_fail(file, line,
              "%" PRIu64 " of %" PRIu64 " %s elements differ; element %" PRIu64
              " is 0x%s, not 0x%s",
              wrong, count, type.name, first, hexadecimal(left + first * type.size, type.size),
              hexadecimal(right + first * type.size, type.size));
}

uint64_t counter(const char *name)
{
    uint64_t value = 0;
    EXPECT_OK(skl_counter(test_context(), name, &value));
    return value;
}
