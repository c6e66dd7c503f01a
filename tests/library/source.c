/* What a user's source may hold, and element types. */
#include <string.h>

#include "fixtures.h"
#include "skelter_cl.h"

enum { LENGTH = 100 };

/* Each adds 1. They share names with each other, with OpenCL C and with likely templates. */
static const char *const adders[] = {
    "uint max(uint x) { return x + 1; }",

    "#define STEP 1\n"
    "#define T uint\n"
    "#define TWICE(x) \\\n"
    "    ((x) + \\\n"
    "     (x))\n"
    "__constant uint table[2] = {0, STEP};\n"
    "typedef struct { uint helper, x; } pair;\n"
    "uint helper(pair p);\n"
    "uint helper(pair p) { return p.helper + p.x; }\n"
    "T f(const T x) { pair p = {.helper = table[1], .x = TWICE(x) - x}; return helper(p); }\n",

    "#define STEP 2\n"
    "#define i 0\n"
    "#define out (-1)\n"
    "enum mode { ZERO, ONE };\n"
    "struct pair { uint2 v; };\n"
    "typedef uint word, *pointer;\n"
    "__constant int table = 3, y = 0;\n"
    "static inline uint helper(struct pair p) { return p.v.y + table - STEP + i + out + y; }\n"
    "word f(word x) { struct pair p = {(uint2)(0, x)}; return helper(p) + ONE; }\n",

    "/* uint decoy(float x) { */\n"
    "// } float decoy(float x) { \\\n"
    "   still a comment }\n"
    "__constant char text[] = \"} uint decoy(int x) { \\\" /*\";\n"
    "__attribute__((always_inline)) inline unsigned int\r\n"
    "f ( /* ) */ unsigned x )\r\n"
    "{ { if (text[0] != '}' || '{' == '\\'') { return 0; } } return x + 1; }\n"
    "uint declared_only(float x); // no newline at the end",

    "#if defined(SKL_GPU) && defined(SKL_PTX)\n"
    "uint helper(uint x) { return x + 1; }\n"
    "#else\n"
    "uint helper(uint x) { return 0; }\n"
    "#endif\n"
    "#ifndef STEP\n"
    "uint f(uint x) { return helper(x); }\n"
    "#endif\n"
    "#if 0\n"
    "float unused(float x, float y) { return x; }\n"
    "#endif\n",

    "#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable\n"
    "#define DEFINE(name, step) uint name(uint x) { return x + step; }\n"
    "#define MAIN f\n"
    "DEFINE(helper, 1)\n"
    "uint MAIN(uint x) { return helper(x); }\n",

    "#define DEFINE(name, step) uint name(uint x) { return x - step; }\n"
    "DEFINE(lower, 1)\n"
    "__attribute__((overloadable)) uint twice(uint x) { return 2 * x; }\n"
    "__attribute__((overloadable)) float twice(float x) { return 0; }\n"
    "uint f(uint f) { return lower(f) + twice(1u); }\n",
};

TEST(fused_sources_keep_their_names_and_macros_apart)
{
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *view = x;
    for (size_t i = 0; i < COUNT_OF(adders); i++) {
        test_note("source %zu", i);
        skl_function *f = make_function(adders[i]);
        view = make_map_view(f, make_map_view(f, view, NULL), NULL);
    }
    test_note("fused");
    uint32_t added = 2 * COUNT_OF(adders);
    uint32_t sum = 0;
    EXPECT_OK(skl_reduce(add_operator(), view, NULL, sizeof sum, &sum));
    ck_assert_uint_eq(sum, LENGTH * (LENGTH - 1) / 2 + LENGTH * added);
    EXPECT_OK(skl_map(make_function(adders[2]), view, NULL, x));
    EXPECT_CONTENTS(x, counting(LENGTH + added + 1) + added + 1, UINT);
}

/* The template's own variables and macros must not show through. */
TEST(operator_may_use_any_plain_names)
{
    skl_function *op = make_operator("#define total 0\n"
                                     "#define count 0\n"
                                     "#define min(a, b) 0\n"
                                     "#define barrier(flags)\n"
                                     "typedef uint value, item, tile;\n"
                                     "__constant uint first = 0, get_group_id = 0;\n"
                                     "value row(item in, tile out) { return in + out + first; }",
                                     "total + get_group_id");
    uint32_t *expected = counting(SEVERAL_TILES);
    skl_vector *x = make_vector(UINT, SEVERAL_TILES, RAGGED, expected);
    EXPECT_OK(skl_scan_inclusive(op, x, NULL, x));
    for (size_t i = 1; i < SEVERAL_TILES; i++)
        expected[i] += expected[i - 1];
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(identity_may_use_the_sources_names)
{
    skl_function *op = make_operator("#define NOTHING (least + 1)\n"
                                     "__constant int least = -8;\n"
                                     "int32_t min(int32_t a, cl_int b) { return a > b ? a : b; }",
                                     "NOTHING");
    int32_t found = 0;
    EXPECT_OK(skl_reduce(op, make_vector(INT, 0, EVEN, NULL), NULL, sizeof found, &found));
    ck_assert_int_eq(found, -7);
}

TEST(source_sees_the_tuning)
{
    const char *tuning = NULL;
    skl_vector *x = make_vector(UINT, LENGTH, SINGLE, NULL);
    EXPECT_OK(skl_device_property(test_context(), 0, "tuning", &tuning));
    EXPECT_OK(
        skl_map(make_function("uint f(uint x) { return SKL_GPU + 2 * SKL_PTX; }"), x, NULL, x));
    uint32_t seen = *(uint32_t *)contents(x, UINT);
    ck_assert_uint_eq(seen & 1, strcmp(tuning, "cpu") != 0);
    ck_assert(seen < 2 || strcmp(tuning, "gpu") == 0);
}

TEST(build_error_points_into_the_users_text)
{
    skl_function *f = NULL;
    EXPECT_ERROR(
        SKL_ERR_BUILD,
        skl_function_create(test_context(), "\n\nuint f(uint x)\n{\n    return misspelt;\n}\n", &f),
        "misspelt");
    EXPECT(strstr(skl_error_message(), ":5:"), "no line 5 in: %s", skl_error_message());
    EXPECT_ERROR(SKL_ERR_BUILD, skl_operator_create(test_context(), ADD_SOURCE, "nought", &f),
                 "nought");
    ck_assert_ptr_null(f);
}

TEST(source_that_fails_on_one_rank_fails_on_all)
{
    skl_function *f = NULL;
    const char *source =
        test_rank() == test_ranks() - 1 ? "uint f(uint x) { return misspelt; }" : SCRAMBLE_SOURCE;
    EXPECT_ERROR(SKL_ERR_BUILD, skl_function_create(test_context(), source, &f), "misspelt");
}

TEST(malformed_sources_are_refused)
{
    const char *const sources[] = {
        NULL, "", "__constant int x = 1;", "uint f(uint x) {", "uint f(uint x) { /* }", "}{)(",
    };
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        test_note("source %zu", i);
        ck_assert_int_ne(skl_function_create(test_context(), sources[i], &f), SKL_OK);
    }
    EXPECT_REFUSED(skl_function_create(test_context(), SCRAMBLE_SOURCE, NULL), "");
    EXPECT_REFUSED(skl_operator_create(test_context(), ADD_SOURCE, NULL, &f), "identity");
    EXPECT_REFUSED(skl_operator_create(test_context(), SCRAMBLE_SOURCE, "0", &f), "scramble");
    EXPECT_ERROR(
        SKL_ERR_TYPE,
        skl_operator_create(test_context(), "int f(int x, float y) { return x; }", "0", &f),
        "operator");
    EXPECT_OK(skl_function_destroy(NULL));
    ck_assert_ptr_null(f);
}

TEST(built_in_types_have_their_opencl_sizes)
{
    const element scalars[] = {{"char", 1}, UCHAR, {"short", 2}, {"ushort", 2}, INT,
                               UINT,        LONG,  ULONG,        FLOAT,         DOUBLE};
    const size_t widths[] = {1, 2, 3, 4, 8, 16};
    for (size_t s = 0; s < COUNT_OF(scalars); s++)
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            element type = {w ? test_format("%s%zu", scalars[s].name, widths[w]) : scalars[s].name,
                            scalars[s].size * (widths[w] == 3 ? 4 : widths[w])};
            skl_vector *x = make_vector(type, 1, EVEN, NULL);
            void *value = random_elements(type, 1);
            EXPECT_OK(skl_vector_fill(x, value, type.size));
            EXPECT_CONTENTS(x, value, type);
        }
}

TEST(structs_nest_and_hold_padding_arrays_and_opencl_vectors)
{
    SKL_STRUCT(body, {
        int8_t tag;
        cl_float4 speed;
        particle at;
        uint16_t marks[3];
        double mass;
    });
    particle_type();
    EXPECT_OK(SKL_DEFINE(test_context(), body));
    body *bodies = test_allocate(LENGTH, sizeof *bodies);
    double expected[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        bodies[i] = (body){-1, {{0, 0, 0, 10}}, {0, 0, 100}, {0, 0, (uint16_t)i}, 0.5};
        expected[i] = 109.5 + i;
    }
    skl_vector *out = make_vector(DOUBLE, LENGTH, EVEN, NULL);
    skl_function *f = make_function(
        "double f(body b) { return b.tag + b.speed.w + b.at.id + b.marks[2] + b.mass; }");
    EXPECT_OK(
        skl_map(f, make_vector((element){"body", sizeof(body)}, LENGTH, EVEN, bodies), NULL, out));
    EXPECT_CONTENTS(out, expected, DOUBLE);
}

TEST(layouts_that_differ_between_host_and_device_are_refused)
{
    skl_context *context = test_context();
    skl_vector *x = NULL;
    EXPECT_ERROR(SKL_ERR_TYPE, skl_define_type(context, "pixel", 3, "typedef uchar3 pixel;"), "3");
    EXPECT_ERROR(SKL_ERR_TYPE,
                 skl_vector_fill(make_vector((element){"uchar3", 4}, 5, EVEN, NULL), "rgb", 3),
                 "3");
    EXPECT_ERROR(SKL_ERR_TYPE,
                 skl_define_type(context, "spot", 12, "typedef struct { int i; float2 v; } spot;"),
                 "16");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_create(context, "spot", 1, &x), "spot");

    const char *const fields[] = {"float *p", "bool b[8]", "size_t n", "long long n"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *source = test_format("typedef struct { %s; } odd;", fields[i]);
        EXPECT_ERROR(SKL_ERR_TYPE, skl_define_type(context, "odd", 8, source), "odd");
    }
}

TEST(bad_definitions_are_refused)
{
    skl_context *context = test_context();
    interval_type();
    EXPECT_REFUSED(skl_define_type(context, "interval", 4, "typedef int interval;"), "interval");
    EXPECT_REFUSED(skl_define_type(context, "float", 4, "typedef int float;"), "float");
    EXPECT_REFUSED(skl_define_type(context, NULL, 4, "typedef int t;"), "");
    EXPECT_REFUSED(skl_define_type(context, "t", 4, NULL), "");
    ck_assert_int_ne(skl_define_type(context, "absent", 4, "typedef int t;"), SKL_OK);
    EXPECT_ERROR(SKL_ERR_BUILD, skl_define_type(context, "t", 4, "typedef nonsense t;"),
                 "nonsense");
}
