/* skl_atomic_add. */
#include <math.h>
#include <string.h>

#include "fixtures.h"

/* Every sum is exact in its type, so the order does not matter. Most values have another type than
 * their target, and the 64-bit sums need all of their bits. Each device has one set of
 * sums, which all of its work-items add to. */
TEST(atomic_add_loses_nothing_in_any_type)
{
    typedef struct {
        double wide, not_a_number;
        int64_t signed_wide;
        uint64_t unsigned_wide;
        float narrow;
        int32_t signed_narrow;
        uint32_t unsigned_narrow;
    } sums;
    skl_function *add = make_function(
        "typedef struct { double d, nan; long l; ulong ul; float f; int i; uint u; } sums;\n"
        "void add(ulong i, __global ulong *words)\n"
        "{\n"
        "    __global sums *to = (__global sums *)words;\n"
        "    skl_atomic_add(&to->d, 0x1p30 + 0.25);\n"
        "    skl_atomic_add(&to->nan, i % 1000 == 0 ? NAN : 1);\n"
        "    skl_atomic_add(&to->l, -3000000000L);\n"
        "    skl_atomic_add(&to->ul, 4000000000u);\n"
        "    skl_atomic_add(&to->f, 2);\n"
        "    skl_atomic_add((volatile __global int *)&to->i, (char)-3);\n"
        "    skl_atomic_add(&to->u, true);\n"
        "}\n");
    const char *name = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "platform", &name));
    const int64_t each = strstr(name, "Oclgrind") ? 1000 : 1000000;
    int devices = skl_device_count(test_context());
    skl_vector *words = NULL;
    EXPECT_OK(skl_vector_create_per_device(test_context(), "ulong", sizeof(sums) / 8, &words));
    EXPECT_OK(skl_map(add, make_index_view((uint64_t)(each * devices)),
                      SKL_ARGS(skl_own(adopt(words))), NULL));
    const sums *found = contents(words, ULONG);
    for (const sums *next = found; next != found + devices; next++) {
        ck_assert(next->wide == (double)each * (0x1p30 + 0.25) && isnan(next->not_a_number));
        ck_assert_int_eq(next->signed_wide, each * -3000000000);
        ck_assert_int_eq((int64_t)next->unsigned_wide, each * 4000000000);
        ck_assert(next->narrow == (float)each * 2);
        ck_assert_int_eq(next->signed_narrow, each * -3);
        ck_assert_int_eq(next->unsigned_narrow, each);
    }
}

TEST(atomic_add_refuses_other_targets)
{
    const char *const targets[] = {"__global short", "__global const float", "__global float2",
                                   "__local float"};
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *source =
            test_format("void f(int x, %s *to) { skl_atomic_add(to, x); }", targets[i]);
        EXPECT_ERROR(SKL_ERR_BUILD, skl_function_create(test_context(), source, &f),
                     "skl_atomic_add");
    }
}
