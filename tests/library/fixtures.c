#include "fixtures.h"

#include <math.h>
#include <string.h>

uint64_t tile_length(size_t index)
{
    static const uint64_t powers[] = {1,    4,    32,   64,    256,   1024,
                                      2048, 4096, 8192, 16384, 32768, 65536};
    if (index < 3 * COUNT_OF(powers))
        return powers[index / 3] + index % 3 - 1;
    return index == TILE_LENGTHS - 1 ? SEVERAL_TILES : 3 * 8192 + 17;
}

uint32_t scramble(uint32_t x)
{
    return x * 2654435761U + 1;
}

skl_function *scramble_function(void)
{
    return make_function(SCRAMBLE_SOURCE);
}

uint32_t *scrambled(const uint32_t *x, uint64_t length)
{
    uint32_t *out = test_allocate(length, sizeof *out);
    for (uint64_t i = 0; i < length; i++)
        out[i] = scramble(x[i]);
    return out;
}

uint32_t blend(uint32_t x, uint32_t y)
{
    return 31 * x + y;
}

skl_function *blend_function(void)
{
    return make_function("uint blend(uint x, uint y) { return 31 * x + y; }");
}

uint32_t *blended(const uint32_t *x, const uint32_t *y, uint64_t length)
{
    uint32_t *out = test_allocate(length, sizeof *out);
    for (uint64_t i = 0; i < length; i++)
        out[i] = blend(x[i], y[i]);
    return out;
}

uint32_t compose(uint32_t first, uint32_t second)
{
    uint32_t slope = (first >> 16) * (second >> 16) % 65536;
    uint32_t offset = ((first & 0xffff) * (second >> 16) + (second & 0xffff)) % 65536;
    return slope << 16 | offset;
}

#define COMPOSE_SOURCE                                           \
    "uint compose(uint f, uint g)\n"                             \
    "{\n"                                                        \
    "    uint slope = (f >> 16) * (g >> 16);\n"                  \
    "    return slope << 16 | ((f * (g >> 16) + g) & 0xffff);\n" \
    "}\n"

skl_function *compose_operator(void)
{
    return make_operator(COMPOSE_SOURCE, "0x10000");
}

uint32_t *random_maps(uint64_t length)
{
    uint32_t *maps = random_elements(UINT, length);
    for (uint64_t i = 0; i < length; i++)
        maps[i] |= COMPOSE_IDENTITY;
    return maps;
}

uint32_t composed(const uint32_t *x, uint64_t length)
{
    uint32_t total = COMPOSE_IDENTITY;
    for (uint64_t i = 0; i < length; i++)
        total = compose(total, x[i]);
    return total;
}

uint32_t *scanned(const uint32_t *x, uint64_t length, bool inclusive)
{
    uint32_t *out = test_allocate(length, sizeof *out);
    uint32_t total = COMPOSE_IDENTITY;
    for (uint64_t i = 0; i < length; i++) {
        uint32_t next = compose(total, x[i]);
        out[i] = inclusive ? next : total;
        total = next;
    }
    return out;
}

skl_function *add_operator(void)
{
    return make_operator(ADD_SOURCE, "0");
}

skl_function *float_sum_operator(void)
{
    return make_operator("float sum(float x, float y) { return x + y; }", "0");
}

/* Of both signs and many sizes, so that any other order of addition changes the bits. */
float *random_floats(uint64_t length)
{
    float *x = test_allocate(length, sizeof *x);
    for (uint64_t i = 0; i < length; i++)
        x[i] = ldexpf((float)random_below(1 << 24) - (float)(1 << 23), -16 - (int)random_below(12));
    return x;
}

skl_function *narrow_function(void)
{
    return make_function("uint narrow(ulong i) { return (uint)i; }");
}

uint32_t *counting(uint64_t length)
{
    uint32_t *x = test_allocate(length, sizeof *x);
    for (uint64_t i = 0; i < length; i++)
        x[i] = (uint32_t)i;
    return x;
}

skl_function *below_function(void)
{
    return make_function("int below(uint x, ulong limit) { return x < limit; }");
}

uint32_t *kept_below(const uint32_t *x, uint64_t length, uint64_t limit, uint64_t *count)
{
    uint32_t *kept = test_allocate(length, sizeof *kept);
    *count = 0;
    for (uint64_t i = 0; i < length; i++)
        if (x[i] < limit)
            kept[(*count)++] = x[i];
    return kept;
}

skl_function *low_byte_function(void)
{
    return make_function("uchar low_byte(uint x) { return (uchar)x; }");
}

void sort_by_low_byte(uint32_t *x, uint64_t length)
{
    uint32_t *sorted = test_allocate(length, sizeof *sorted);
    uint64_t next[257] = {0};
    for (uint64_t i = 0; i < length; i++)
        next[(x[i] & 255) + 1]++;
    for (size_t key = 1; key < COUNT_OF(next); key++)
        next[key] += next[key - 1];
    for (uint64_t i = 0; i < length; i++)
        sorted[next[x[i] & 255]++] = x[i];
    memcpy(x, sorted, length * sizeof *x);
}

skl_function *tally_function(void)
{
    return make_function("void tally(uint x, __global uint *bins, uint count)"
                         "{ atomic_inc(&bins[x % count]); }");
}

skl_function *increment_kernel(void)
{
    return make_function("__kernel void increment(__global uint *x, ulong count)"
                         "{ if (get_global_id(0) < count) x[get_global_id(0)]++; }");
}

skl_function *window_hash_function(void)
{
    return make_function("uint window_hash(skl_window w, int rx, int ry, int rz)\n"
                         "{\n"
                         "    uint hash = 0;\n"
                         "    for (int dz = -rz; dz <= rz; dz++)\n"
                         "        for (int dy = -ry; dy <= ry; dy++)\n"
                         "            for (int dx = -rx; dx <= rx; dx++)\n"
                         "                hash = 31 * hash + skl_at(w, dx, dy, dz);\n"
                         "    return hash;\n"
                         "}\n");
}

/* Where a position along an axis reads from, or -1 for the constant. */
static int64_t resolve(skl_axis axis, int64_t position)
{
    int64_t extent = (int64_t)axis.extent;
    while (position < 0 || position >= extent) {
        if (axis.boundary == SKL_CONSTANT)
            return -1;
        if (axis.boundary == SKL_CLAMP)
            position = position < 0 ? 0 : extent - 1;
        else if (axis.boundary == SKL_PERIODIC)
            position += position < 0 ? extent : -extent;
        else
            position = (position < 0 ? -1 : 2 * extent - 1) - position;
    }
    return position;
}

static uint32_t window_hash(const uint32_t *x, const skl_axis *axes, int64_t at, uint32_t outside)
{
    int64_t width = (int64_t)axes[0].extent;
    int64_t height = (int64_t)axes[1].extent;
    uint32_t hash = 0;
    for (int dz = -axes[2].radius; dz <= axes[2].radius; dz++)
        for (int dy = -axes[1].radius; dy <= axes[1].radius; dy++)
            for (int dx = -axes[0].radius; dx <= axes[0].radius; dx++) {
                int64_t i = resolve(axes[0], at % width + dx);
                int64_t j = resolve(axes[1], at / width % height + dy);
                int64_t k = resolve(axes[2], at / width / height + dz);
                bool inside = i >= 0 && j >= 0 && k >= 0;
                hash = 31 * hash + (inside ? x[(k * height + j) * width + i] : outside);
            }
    return hash;
}

uint32_t *window_hashes(const uint32_t *x, int dims, const skl_axis *axes, uint32_t outside)
{
    skl_axis all[3] = {{.extent = 1}, {.extent = 1}, {.extent = 1}};
    memcpy(all, axes, (size_t)dims * sizeof *axes);
    uint64_t length = all[0].extent * all[1].extent * all[2].extent;
    uint32_t *out = test_allocate(length, sizeof *out);
    for (uint64_t i = 0; i < length; i++)
        out[i] = window_hash(x, all, (int64_t)i, outside);
    return out;
}

#define DEFINE_ON_FIRST_USE(name)                        \
    element name##_type(void)                            \
    {                                                    \
        static skl_context *defined_in;                  \
        if (defined_in != test_context())                \
            EXPECT_OK(SKL_DEFINE(test_context(), name)); \
        defined_in = test_context();                     \
        return (element){#name, sizeof(name)};           \
    }

DEFINE_ON_FIRST_USE(interval)
DEFINE_ON_FIRST_USE(particle)
DEFINE_ON_FIRST_USE(colour)
DEFINE_ON_FIRST_USE(wide)

skl_function *join_operator(void)
{
    interval_type();
    return make_operator(
        "interval join(interval a, interval b)\n"
        "{\n"
        "    if (a.first == -1) return b;\n"
        "    if (b.first == -1) return a;\n"
        "    if (a.first < 0 || b.first != a.last + 1) return (interval){-2, -2};\n"
        "    return (interval){a.first, b.last};\n"
        "}\n",
        "(interval){-1, -1}");
}

interval *unit_intervals(uint64_t length)
{
    interval *intervals = test_allocate(length, sizeof *intervals);
    for (uint64_t i = 0; i < length; i++)
        intervals[i] = (interval){(int32_t)i, (int32_t)i};
    return intervals;
}

skl_function *wide_operator(void)
{
    wide_type();
    return make_operator(COMPOSE_SOURCE "wide combine(wide a, wide b)\n"
                                        "{\n"
                                        "    a.lanes[0] = compose(a.lanes[0], b.lanes[0]);\n"
                                        "    for (int i = 1; i < 64; i++)\n"
                                        "        a.lanes[i] += b.lanes[i];\n"
                                        "    return a;\n"
                                        "}\n",
                         "(wide){{0x10000}}");
}

wide *random_wides(uint64_t length)
{
    return (wide *)random_maps(64 * length);
}

wide *wides_scanned(const wide *x, uint64_t length)
{
    wide *out = memcpy(test_allocate(length, sizeof *out), x, length * sizeof *x);
    for (uint64_t i = 1; i < length; i++) {
        out[i].lanes[0] = compose(out[i - 1].lanes[0], x[i].lanes[0]);
        for (size_t lane = 1; lane < COUNT_OF(x->lanes); lane++)
            out[i].lanes[lane] += out[i - 1].lanes[lane];
    }
    return out;
}

particle *numbered_particles(uint64_t length)
{
    particle *particles = test_allocate(length, sizeof *particles);
    for (uint64_t i = 0; i < length; i++)
        particles[i] = (particle){(float)random_below(64), (float)random_below(64), (int32_t)i};
    return particles;
}

skl_vector *computed_vector(uint64_t length, layout where, uint32_t **values)
{
    uint32_t *x = random_elements(UINT, length);
    skl_vector *vector = make_vector(UINT, length, where, x);
    EXPECT_OK(skl_map(scramble_function(), vector, NULL, vector));
    *values = scrambled(x, length);
    return vector;
}

uint64_t device_limit(const char *name)
{
    uint64_t value = 0;
    EXPECT_OK(skl_device_limit(test_context(), name, &value));
    return value;
}

void expect_context_works(skl_context *context)
{
    enum { LENGTH = 1000 };
    uint32_t numbers[LENGTH];
    uint32_t expected = 0;
    for (uint32_t i = 0; i < LENGTH; i++) {
        numbers[i] = i;
        expected += scramble(i);
    }
    skl_function *f = NULL;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    uint32_t sum = 0;
    EXPECT_OK(skl_function_create(context, SCRAMBLE_SOURCE, &f));
    EXPECT_OK(skl_operator_create(context, ADD_SOURCE, "0", &add));
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_OK(skl_vector_write(x, 0, LENGTH, numbers));
    EXPECT_OK(skl_map(f, x, NULL, x));
    EXPECT_OK(skl_reduce(add, x, NULL, sizeof sum, &sum));
    EXPECT(sum == expected, "the sum is %u, not %u", sum, expected);
    EXPECT_OK(skl_vector_destroy(x));
    EXPECT_OK(skl_function_destroy(add));
    EXPECT_OK(skl_function_destroy(f));
}
