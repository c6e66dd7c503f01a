/* Plans that list their elements one by one, run from inside the library. */
#include "exchange/exchange.h"
#include "support/objects.h"

enum { HELD = 500, SENT = 120, RANGED = 7, EACH = SENT + RANGED };

typedef struct {
    skl_context *context;
    buffer *sources, *targets;
} scene;

/* With repeats, and in no order. */
static uint64_t source_index(int sender, int receiver, uint64_t i)
{
    return (i * i * 31 + (uint64_t)sender * 7 + (uint64_t)receiver * 13) % HELD;
}

/* The senders' elements are shuffled into each other, backwards. */
static uint64_t target_index(const scene *on, int sender, uint64_t i)
{
    return (SENT - 1 - i) * (uint64_t)on->context->device_count + (uint64_t)sender;
}

static uint64_t range_target(const scene *on, int sender)
{
    return SENT * (uint64_t)on->context->device_count + RANGED * (uint64_t)sender;
}

static unsigned char byte_of(int device, uint64_t element, size_t byte)
{
    return (unsigned char)(1 + ((uint64_t)device * 101 + element * 17 + byte * 3) % 255);
}

/* Every device sends every other a list of indices, and then its first few elements. */
static skl_status make_plan(const void *subject, plan *made)
{
    const scene *on = subject;
    int devices = on->context->device_count;
    made->max_streams = (uint64_t)devices - 1;
    for (int sender = 0; sender < devices; sender++)
        for (int receiver = 0; receiver < devices; receiver++) {
            uint64_t from[SENT], at[SENT];
            for (uint64_t i = 0; i < SENT; i++) {
                from[i] = source_index(sender, receiver, i);
                at[i] = target_index(on, sender, i);
            }
            if (sender == receiver)
                continue;
            TRY(plan_add_indices(made, sender, from, receiver, at, SENT));
            TRY(plan_add(made, sender, 0, receiver, range_target(on, sender), RANGED));
        }
    return SKL_OK;
}

static place source_of(const void *subject, int local)
{
    return (place){((const scene *)subject)->sources[local], 0};
}

static place target_of(const void *subject, int local)
{
    return (place){((const scene *)subject)->targets[local], 0};
}

static void expect_arrivals(const scene *on, int local, size_t size)
{
    int devices = on->context->device_count, receiver = on->context->first_device + local;
    size_t bytes = (size_t)devices * EACH * size;
    unsigned char *found = test_allocate(bytes, 1), *expected = test_allocate(bytes, 1);
    for (int sender = 0; sender < devices; sender++)
        for (size_t byte = 0; sender != receiver && byte < size; byte++) {
            for (uint64_t i = 0; i < SENT; i++)
                expected[target_index(on, sender, i) * size + byte] =
                    byte_of(sender, source_index(sender, receiver, i), byte);
            for (uint64_t i = 0; i < RANGED; i++)
                expected[(range_target(on, sender) + i) * size + byte] = byte_of(sender, i, byte);
        }
    EXPECT_OK(buffer_read(&on->context->devices[local], on->targets[local], 0, bytes, found));
    EXPECT_SAME(found, expected, bytes, UCHAR);
}

static void exchange_elements(scene *on, kept_plan *kept, size_t size)
{
    skl_context *context = on->context;
    size_t bytes = (size_t)context->device_count * EACH * size;
    for (int d = 0; d < context->local_count; d++) {
        device *to = &context->devices[d];
        unsigned char *held = test_allocate(HELD, size);
        for (size_t i = 0; i < HELD * size; i++)
            held[i] = byte_of(context->first_device + d, i / size, i % size);
        EXPECT_OK(buffer_create(to, HELD * size, &on->sources[d]));
        EXPECT_OK(buffer_write(to, on->sources[d], 0, HELD * size, held));
        EXPECT_OK(buffer_create(to, bytes, &on->targets[d]));
        EXPECT_OK(buffer_fill(to, on->targets[d], 0, bytes, NULL, 0));
    }
    entry call = entry_open(context, "the test");
    exchange_run(&(exchange){.call = &call,
                             .kept = kept,
                             .size = size,
                             .subject = on,
                             .source = source_of,
                             .target = target_of});
    EXPECT_OK(call.status);
    for (int d = 0; d < context->local_count; d++) {
        expect_arrivals(on, d, size);
        buffer_release(&context->devices[d], &on->sources[d]);
        buffer_release(&context->devices[d], &on->targets[d]);
    }
}

TEST_EACH(one_plan_serves_any_type_on_every_transport, 6)
{
    const char *transports[] = {"peer", "host", "mpi"};
    const size_t sizes[] = {3, 4, 12, 32};
    scene on = {make_context(MPI_COMM_WORLD, test_format("transport=%s %s", transports[row % 3],
                                                         row < 3 ? "" : "chunk=1000")),
                NULL, NULL};
    on.sources = test_allocate((uint64_t)on.context->local_count, sizeof *on.sources);
    on.targets = test_allocate((uint64_t)on.context->local_count, sizeof *on.targets);
    entry call = entry_open(on.context, "the test");
    kept_plan *kept = kept_plan_create(&call, make_plan, &on);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        exchange_elements(&on, kept, sizes[i]);
    kept_plan_destroy(on.context, kept);
}
