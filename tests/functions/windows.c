/* A stencil's function is checked before the type of its window is known. */
#include <string.h>

#include "capture.h"
#include "plain.h"
#include "support/objects.h"

/* No one type would do for all of these. */
static const char any_window[] =
    "#define AT(dx) skl_at(w, (dx), 0, 0)\n"
    "typedef struct { float a, b[2]; } pair;\n"
    "float of_pair(pair p) { return p.a; }\n"
    "float members(skl_window w, int k) { return AT(0).mass * AT(k).at[k].x - (k) - (float)-k; }\n"
    "float structs(skl_window w)\n"
    "{\n"
    "    const pair p = AT(0), q = {.a = AT(1).a, .b = {[1] = 2,},}, all[] = {AT(0), AT(1)};\n"
    "    pair *to = (pair *)&p;\n"
    "    float2 (*rows)[2] = AT(0).rows;\n"
    "    pair (bracketed) = AT(0);\n"
    "    *to = q.a > 0 ? AT(0) : all[1];\n"
    "    return of_pair(AT(1)) + of_pair((pair){AT(0).a}) + (pair){1}.a * sizeof AT(0);\n"
    "}\n"
    "float vectors(skl_window w)\n"
    "{\n"
    "    float4 v = (float4)(AT(0), AT(1)), u = (float4)(1, 2, 3, 4).wzyx * AT(0);\n"
    "    for (int2 i = AT(0); any(i < AT(1)); i += AT(2))\n"
    "        if (AT(0).x > 0) v.xy += convert_float2(AT(0)); else v = (v + AT(1)).yxzw;\n"
    "    switch (AT(0).kind) { case 1: again: v.x++; default: v.y = as_float(AT(1)); }\n"
    "    do v.z -= dot(AT(0), u); while (length(AT(skl_at(w, 0, 0, 0).step)) ?: "
    "vec_step(float4));\n"
    "    return v.x;\n"
    "}\n"
    "float carried(skl_window w) { __typeof__(AT(0)) c = AT(0); return c.mass; }\n"
    "float f(skl_window w) { return (AT(0)).mass + !AT(1).flags[2]; }\n";

TEST(correct_stencil_is_accepted_in_silence_with_one_build)
{
    uint64_t programs = counter("kernel_builds") + counter("cache_hits");
    skl_function *f = NULL;
    capture_start();
    skl_status status = skl_function_create(test_context(), any_window, &f);
    const char *written = capture_end();
    EXPECT_OK(status);
    ck_assert_str_eq(written, "");
    ck_assert_uint_eq(counter("kernel_builds") + counter("cache_hits"), programs + 1);
    EXPECT_OK(skl_function_destroy(f));
}

TEST(stencil_with_an_error_that_no_type_cures_is_refused_at_once)
{
    const char *const bodies[] = {"return skl_at(w, 0, 0, 0).x + misspelt;",
                                  "return misspelt(skl_at(w, 0, 0, 0));",
                                  "return sqrt(skl_at(w, misspelt, 0, 0));",
                                  "misspelt a = skl_at(w, 0, 0, 0); return 0;",
                                  "float a = (misspelt)-skl_at(w, 0, 0, 0); return a;",
                                  "return skl_at(w, 0, 0, 0) + ;",
                                  "return skl_at(w, 0, 0, 0)",
                                  "if (skl_at(w, 0, 0, 0)) return;",
                                  "float a = skl_at(w, 0, 0, 0) return a;",
                                  "return helper(skl_at(w, 0, 0, 0), 1);",
                                  "return skl_at(w, 0, 0, 0, 0);",
                                  "float2 v = 0; return skl_at(w, 0, 0, 0) * v.z;"};
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        test_note("%s", bodies[i]);
        /* NVIDIA's compiler minds an undeclared function only once a kernel calls it. */
        if (strstr(bodies[i], "misspelt(") &&
            plain_compiles("int f(int x) { return misspelt(x); }"))
            continue;
        const char *source = test_format(
            "float helper(float x) { return x; }\nfloat f(skl_window w) { %s }", bodies[i]);
        EXPECT_ERROR(SKL_ERR_BUILD, skl_function_create(test_context(), source, &f),
                     strstr(source, "misspelt") ? "misspelt" : "source:2:");
    }
}

TEST(stencil_converts_a_vector_and_may_update_its_output)
{
    enum { LENGTH = 1000 };
    uint8_t *pairs = random_elements((element){"uchar2", 2}, LENGTH);
    float before[LENGTH], expected[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
        before[i] = (float)i;
        expected[i] = before[i] + (float)pairs[2 * ((i + 1) % LENGTH) + 1];
    }
    skl_vector *out = make_vector(FLOAT, LENGTH, EVEN, before);
    EXPECT_OK(skl_stencil(make_function("float f(skl_window w, float own) { return own + "
                                        "convert_float2(skl_at(w, 1, 0, 0)).y; }"),
                          make_vector((element){"uchar2", 2}, LENGTH, EVEN, pairs), 1,
                          &(skl_axis){LENGTH, 1, SKL_PERIODIC}, NULL, SKL_ARGS(skl_each(out)),
                          out));
    EXPECT_CONTENTS(out, expected, FLOAT);
}
