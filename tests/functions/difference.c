/* Each source of corpus.txt must mean in every skeleton what it means alone.
 *
 * The pairs of a source and a skeleton are numbered. SKELTER_TEST_SHARE=K/N runs those whose number
 * leaves K when divided by N; without it all run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plain.h"
#include "support/objects.h"

enum { SOURCES = 32, LENGTH = 5003, CORPUS_BYTES = 1 << 16 };

typedef struct {
    const char *name, *text;
} source;

/* All sources compile alone on PoCL. Other compilers differ, above all on overloads of built-ins.
 */
static bool has_a_meaning(const char *text)
{
    const char *platform = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "platform", &platform));
    return strcmp(platform, "Portable Computing Language") == 0 || plain_compiles(text);
}

/* The first source stands in for one that this device's compiler refuses. */
static source read_source(int wanted)
{
    FILE *file = fopen(test_format("%s/tests/functions/corpus.txt", getenv("SKELTER_SOURCE")), "r");
    char *at = test_allocate(CORPUS_BYTES, 1), *start = NULL;
    ck_assert(file && fread(at, 1, CORPUS_BYTES - 1, file) > 0 && fclose(file) == 0);
    int count = 0;
    for (; (at = strstr(at, "\n==== ")); at += strlen("\n==== ")) {
        at[1] = '\0';
        start = count++ == wanted ? at + strlen("\n==== ") : start;
    }
    ck_assert(count == SOURCES && start);
    if (wanted > 0 && !has_a_meaning(strchr(start, '\n') + 1))
        return read_source(0);
    test_note("%.*s", (int)strcspn(start, "\n"), start);
    return (source){test_format("%.*s", (int)strcspn(start, " "), start), strchr(start, '\n') + 1};
}

static uint32_t *alone(source of, const uint32_t *x)
{
    return plain_map(of.text, of.name, x, LENGTH);
}

static const char *as_saved_on_windows(const char *text)
{
    char *saved = test_allocate(2 * strlen(text) + 4, 1), *end = stpcpy(saved, "\xef\xbb\xbf");
    for (; *text; *end++ = *text++)
        if (*text == '\n')
            *end++ = '\r';
    return saved;
}

static void try_map(int number, const uint32_t *data, skl_vector *x)
{
    source of = read_source(number);
    EXPECT_OK(skl_map(make_function(as_saved_on_windows(of.text)), x, NULL, x));
    EXPECT_CONTENTS(x, alone(of, data), UINT);
}

/* Neighbours in the corpus are the likeliest to disturb each other. */
static void try_view(int number, const uint32_t *data, skl_vector *x)
{
    source inner = read_source((number + 1) % SOURCES), outer = read_source(number);
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_map(make_function(outer.text), make_map_view(make_function(inner.text), x, NULL),
                      NULL, out));
    EXPECT_CONTENTS(out, alone(outer, alone(inner, data)), UINT);
}

/* The first element with the largest value. No element is 0. */
static void try_reduce(int number, const uint32_t *data, skl_vector *x)
{
    source of = read_source(number);
    const char *text = test_format("%suint joined(uint a_, uint b_) { return a_ == 0 || (b_ != 0 "
                                   "&& %s(b_) > %s(a_)) ? b_ : a_; }",
                                   of.text, of.name, of.name);
    uint32_t found = 0, *values = alone(of, data);
    EXPECT_OK(skl_reduce(make_operator(text, "0"), x, NULL, sizeof found, &found));
    size_t best = 0;
    for (size_t i = 1; i < LENGTH; i++)
        best = values[i] > values[best] ? i : best;
    ck_assert_uint_eq(found, data[best]);
}

static void try_sort(int number, const uint32_t *data, skl_vector *x)
{
    source of = read_source(number);
    uint32_t *keys = alone(of, data), *expected = test_allocate(LENGTH, sizeof *expected);
    for (size_t i = 0; i < LENGTH; i++) {
        size_t before = 0;
        for (size_t j = 0; j < LENGTH; j++)
            before += keys[j] < keys[i] || (keys[j] == keys[i] && j < i);
        expected[before] = data[i];
    }
    EXPECT_OK(skl_sort(make_function(of.text), x, NULL, x));
    EXPECT_CONTENTS(x, expected, UINT);
}

static void try_stencil(int number, const uint32_t *data, skl_vector *x)
{
    source of = read_source(number);
    const char *text = test_format("%suint around(skl_window w) { return %s(skl_at(w, -1, 0, 0)) - "
                                   "3 * %s(skl_at(w, 1, 0, 0)); }",
                                   of.text, of.name, of.name);
    uint32_t *values = alone(of, data), *expected = test_allocate(LENGTH, sizeof *expected);
    for (size_t i = 0; i < LENGTH; i++)
        expected[i] = values[(i + LENGTH - 1) % LENGTH] - 3 * values[(i + 1) % LENGTH];
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_stencil(make_function(text), x, 1, &(skl_axis){LENGTH, 1, SKL_PERIODIC}, NULL,
                          NULL, out));
    EXPECT_CONTENTS(out, expected, UINT);
}

static uint32_t *nonzero_elements(void)
{
    uint32_t *data = random_elements(UINT, LENGTH);
    for (size_t i = 0; i < LENGTH; i++)
        data[i] += data[i] == 0;
    return data;
}

static bool is_in_share(size_t pair)
{
    char *share = getenv("SKELTER_TEST_SHARE"), *rest;
    if (!share)
        return true;
    size_t remainder = strtoul(share, &rest, 10);
    return pair % strtoul(rest + 1, NULL, 10) == remainder;
}

TEST_EACH(source_means_what_it_means_alone, SOURCES)
{
    void (*const skeletons[])(int, const uint32_t *, skl_vector *) = {try_map, try_view, try_reduce,
                                                                      try_sort, try_stencil};
    uint32_t *data = nonzero_elements();
    for (size_t i = 0; i < COUNT_OF(skeletons); i++)
        if (is_in_share((size_t)row * COUNT_OF(skeletons) + i))
            skeletons[i](row, data, make_vector(UINT, LENGTH, EVEN, data));
}

/* In both orders, so that each source stands both before and after every other. */
TEST_EACH(all_sources_fuse_into_one_kernel, 2)
{
    uint32_t *data = nonzero_elements(), *expected = test_allocate(LENGTH, sizeof *expected);
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, data),
               *all = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_function *blend =
        make_function("uint blend(uint so_far, uint next) { return so_far * 3 + next; }");
    for (int i = 0; i < SOURCES; i++) {
        source of = read_source(row ? SOURCES - 1 - i : i);
        const uint32_t *values = alone(of, data);
        all = make_zip_view(blend, all, make_map_view(make_function(of.text), x, NULL), NULL);
        for (size_t k = 0; k < LENGTH; k++)
            expected[k] = expected[k] * 3 + values[k];
    }
    test_note("all");
    EXPECT_OK(skl_map(make_function("uint same(uint x) { return x; }"), all, NULL, x));
    EXPECT_CONTENTS(x, expected, UINT);
}
