/* Headers, build_options, and the errors that a source gets. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "capture.h"
#include "support/objects.h"

static void write_file(const char *path, const char *contents)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(contents, file) >= 0 && fclose(file) == 0);
}

static skl_context *own_context(const char *options)
{
    return make_context(MPI_COMM_SELF, test_format("devices_per_rank=1 %s", options));
}

/* What a source makes of one element. */
static uint32_t apply(skl_context *context, const char *source, uint32_t value)
{
    skl_function *f = NULL;
    skl_vector *x = NULL;
    EXPECT_OK(skl_function_create(context, source, &f));
    EXPECT_OK(skl_vector_create(context, "uint", 1, &x));
    EXPECT_OK(skl_vector_write(x, 0, 1, &value));
    EXPECT_OK(skl_map(f, x, NULL, x));
    EXPECT_OK(skl_vector_read(x, 0, 1, &value));
    return value;
}

TEST(edited_header_is_read_again_and_an_unchanged_one_is_cached)
{
    const char *path = test_path(test_format("step-%d.h", test_rank()));
    const char *source = test_format("#include \"%s\"\nuint f(uint x) { return x + STEP; }", path);
    const char *options = test_format("cache_dir=%s.cache", path);
    skl_context *first = own_context(options), *second = own_context(options);
    write_file(path, "#define STEP 1\n");
    ck_assert_uint_eq(apply(first, source, 10), 11);
    write_file(path, "#define STEP 2\n");
    ck_assert_uint_eq(apply(first, source, 10), 12);
    ck_assert_uint_eq(apply(second, source, 10), 12);
    uint64_t builds = 1;
    EXPECT_OK(skl_counter(second, "kernel_builds", &builds));
    ck_assert_uint_eq(builds, 0);
}

TEST(build_options_reach_the_source_and_no_template)
{
    const char *folder = test_path(test_format("with space %d", test_rank()));
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    write_file(test_format("%s/found.h", folder), "#define FOUND 1000\n");
    const char *source = "#include <found.h>\n"
                         "#if defined(GONE) || !__FAST_RELAXED_MATH__\n#error wrong\n#endif\n"
                         "uint f(uint x) { return x + FOUND + count + out + min(3); }";
    for (uint32_t count = 20; count <= 30; count += 10) {
        skl_context *context =
            own_context(test_format("build_options='-I \"%s\" -Dcount=%u -D out -DGONE -U GONE "
                                    "\"-Dmin(a)=a * 100\" -cl-fast-relaxed-math' log=quiet",
                                    folder, count));
        ck_assert_uint_eq(apply(context, source, 5), 1306 + count);
    }
}

TEST(headers_are_found_in_the_folders_of_a_drivers_variable)
{
    const char *folder = test_path(test_format("drivers-%d", test_rank()));
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    write_file(test_format("%s/found.h", folder), "#define FOUND 1000\n");
    const char *first = test_format("%s/first", folder);
    ck_assert_int_eq(mkdir(first, 0700), 0);
    write_file(test_format("%s/found.h", first), "#include_next \"found.h\"\n#define MORE 20\n");
    skl_context *context = own_context("");
    const char *variable = "POCL_EXTRA_BUILD_FLAGS";
    ck_assert_int_eq(setenv(variable, test_format("-w -I%s -I %s", first, folder), 1), 0);
    uint32_t found =
        apply(context, "#include <found.h>\nuint f(uint x) { return x + FOUND + MORE; }", 5);
    ck_assert_int_eq(unsetenv(variable), 0);
    ck_assert_uint_eq(found, 1025);
}

TEST(outside_uses_the_functions_macros_and_constants)
{
    const char *path = test_path(test_format("wall-%d.h", test_rank()));
    const char *source = test_format("#define K 2\n#include \"%s\"\n"
                                     "uint f(skl_window w) { return skl_at(w, 1, 0, 0); }",
                                     path);
    skl_context *context = own_context("");
    /* The edit changes a macro that the function itself does not use. */
    for (uint32_t wall = 10; wall <= 20; wall += 10) {
        write_file(path, test_format("#define WALL(n) (K * %u + n)\nenum { HOT = 300 };\n"
                                     "__constant uint y = 4000;\n",
                                     wall));
        skl_function *f = NULL;
        skl_vector *x = NULL, *out = NULL;
        uint32_t value = 0;
        EXPECT_OK(skl_function_create(context, source, &f));
        EXPECT_OK(skl_vector_create(context, "uint", 1, &x));
        EXPECT_OK(skl_vector_create(context, "uint", 1, &out));
        EXPECT_OK(skl_stencil(f, x, 1, &(skl_axis){1, 1, SKL_CONSTANT},
                              "WALL(1) + ((uint2)(0, HOT + y)).y", NULL, out));
        EXPECT_OK(skl_vector_read(out, 0, 1, &value));
        ck_assert_uint_eq(value, 2 * wall + 4301);
    }
}

TEST(bad_build_options_are_refused)
{
    const char *const bad[] = {"-I", "-D", "-I \"open", "-I my folder", "-include x.h", "-D3"};
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        test_note("%s", bad[i]);
        skl_context *context = own_context(test_format("build_options='%s'", bad[i]));
        ck_assert_int_ne(skl_function_create(context, "int f(int x) { return x; }", &f), SKL_OK);
        ck_assert(strstr(skl_error_message(), "build_options"));
    }
}

TEST(fast_math_gets_a_warning_and_nans_still_sort_last)
{
    skl_context *context = own_context("log=warn build_options=-cl-fast-relaxed-math");
    float data[] = {2, -NAN, -1, NAN, 0};
    skl_function *key = NULL;
    skl_vector *x = NULL;
    capture_start();
    skl_status status = skl_function_create(context, "float key(float x) { return x; }", &key);
    ck_assert(strstr(capture_end(), "-cl-fast-relaxed-math") && status == SKL_OK);
    EXPECT_OK(skl_vector_create(context, "float", COUNT_OF(data), &x));
    EXPECT_OK(skl_vector_write(x, 0, COUNT_OF(data), data));
    EXPECT_OK(skl_sort(key, x, NULL, x));
    EXPECT_OK(skl_vector_read(x, 0, COUNT_OF(data), data));
    ck_assert(data[0] == -1 && data[1] == 0 && data[2] == 2 && isnan(data[3]) && isnan(data[4]));
}

TEST(errors_name_their_file_and_line)
{
    const char *path = test_path("wrong.h");
    if (test_rank() == 0)
        write_file(path, "\n\nuint helper(void) { return misspelt; }\n");
    test_barrier();
    const char *const cases[][2] = {
        {test_format("#include \"%s\"\n", path), "wrong.h:3:"},
        {"\n#include \"absent.h\"\n", "source:2:2: error: file \"absent.h\" not found"},
        {"#error not here\n", "source:1:2: error: #error not here"},
        {"#if 1\n", "#if without #endif"},
        {"#if 1 +\n#endif\n", "incomplete"},
        {"#define TWO(a, b) a\nTWO(1)\n", "source:2:1: error: too few arguments"},
        {"uint first(uint x) { return 1; }\nuint old(x) uint x; { return x; }\n",
         "source:2:21: error: cannot read the head"},
        {"__attribute__((overloadable)) uint sub_group_any(uint x) { return x; }\n"
         "ulong g(ulong x) { return sub_group_any(x); }\n",
         "another name"}};
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_ERROR(SKL_ERR_BUILD,
                     skl_function_create(test_context(),
                                         test_format("%suint f(uint x) { return x; }", cases[i][0]),
                                         &f),
                     cases[i][1]);
}

/* Not every compiler takes these alone. */
TEST(unmarked_functions_may_have_built_in_names)
{
    const char *source =
        "int sign(int x) { return 7; }\n"
        "float length(float a, float b) { return length((float2)(a, b)); }\n"
        "uint max(uint a, uint b) { return max(a, b) + 1; }\n"
        "#define SUM(first, ...) (first __VA_OPT__(+) add(0, ##__VA_ARGS__))\n"
        "uint add(uint a, uint b, uint c) { return a + b + c; }\n"
        "uint f(uint x) { return SUM(sign(x), (int)sign(-2.5f), 100 * max(x, 1)) +\n"
        "    (uint)rint(1000 * length(3, 4) + length((float2)(0, 0))); }";
    ck_assert_uint_eq(apply(own_context(""), source, 2), 7 - 1 + 300 + 5000);
}

/* Neither compiles alone: uint32_t is the library's, and a replacement keeps its result's type. */
TEST(type_names_may_be_pasted_and_a_replacement_may_return_a_struct)
{
    const char *source =
        "#define JOIN_NOW(a, b) a##b\n#define JOIN(a, b) JOIN_NOW(a, b)\n"
        "typedef struct { float re, im; } pair;\n"
        "__attribute__((overloadable)) pair sqrt(float v) { return (pair){0, -v}; }\n"
        "uint f(uint x) { JOIN(uint32_t, 2) v = x;\n"
        "    return v.y + JOIN(convert_, cl_uint)(sqrt(-30.0f).im); }";
    ck_assert_uint_eq(apply(own_context(""), source, 2), 32);
}

TEST(types_keep_their_pragmas_and_share_their_macros_and_headers)
{
    skl_context *context = own_context("");
    const char *path = test_path(test_format("common-%d.h", test_rank()));
    write_file(path, "#pragma once\ntypedef struct { char c; } small;\n");
    EXPECT_OK(skl_define_type(context, "tight", 5,
                              test_format("#include \"%s\"\n#define count 3\n#pragma pack(1)\n"
                                          "typedef struct { small s; int i; } tight;",
                                          path)));
    EXPECT_OK(skl_define_type(
        context, "loose", 8,
        test_format("#include \"%s\"\ntypedef struct { small s; int i; } loose;", path)));
    const char *source = "#if count == 3\n"
                         "struct own { char c; int i; };\n"
                         "__constant uint i = 2;\n"
                         "uint f(uint x) { loose l; l.i = i; return x + l.i + sizeof(tight) + 10 * "
                         "sizeof(struct own); }\n"
                         "#endif\n";
    ck_assert_uint_eq(apply(context, source, 100), 187);
}

TEST(offsets_that_depend_on_the_host_get_a_warning)
{
    const struct {
        const char *fields;
        size_t size;
        const char *field; /* NULL if it is safe */
    } cases[] = {{"int32_t id; float2 at; double mass;", 24, "\"at\""},
                 {"int32_t id; cl_float2 at; double mass;", 24, NULL},
                 {"float2 at; int32_t id, pad; float4 v[2];", 48, NULL},
                 {"int32_t id; float2 at;", 16, NULL}, /* another alignment gives another size */
                 {"int32_t id; float2 at __attribute__((aligned(8))); double mass;", 24, NULL},
                 {"float3 at; float mass; cl_float16 v;", 128, "\"mass\""},
                 {"float3 at; float mass; cl_float4 v; float4 w;", 64, NULL},
                 {"float3 at; float mass; double pad[2];", 48, NULL},
                 {"float4 v; int32_t id; float2 at;", 32, "\"at\""},
                 {"int32_t id; t2 inner; cl_float16 v;", 128, "\"inner\""}};
    skl_context *context = own_context("log=warn");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        capture_start();
        skl_status status =
            skl_define_type(context, test_format("t%zu", i), cases[i].size,
                            test_format("typedef struct { %s } t%zu;", cases[i].fields, i));
        const char *written = capture_end();
        EXPECT_OK(status);
        EXPECT(cases[i].field ? strstr(written, cases[i].field) != NULL : !*written,
               "%s gets \"%s\"", cases[i].fields, written);
    }
}
