/* Runs Check tests on all ranks of an MPI job. Link with $(SUPPORT_LIBS), which supplies main:
 *
 *     TEST(scan_keeps_order_across_ranks)
 *     {
 *         EXPECT_OK(skl_wait(test_context()));
 *     }
 *
 * Each file is a suite, named without its ".c", and each test is a case. The program's arguments
 * (or CK_RUN_SUITE and CK_RUN_CASE) name the suites and tests to run, "-NAME" leaves one out, and
 * "--list" prints them. A test that outlasts SKELTER_TEST_TIMEOUT seconds (300) ends the job. */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include <check.h>
#include <stdbool.h>

#include "skelter.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The body runs once for each `row` below rows. */
#define TEST_EACH(name, rows)                                        \
    static void name(int row);                                       \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        test_register(&test, (int)(rows));                           \
    }                                                                \
    static void name(int row __attribute__((unused)))
#define TEST(name) TEST_EACH(name, 1)

/* Leaves the test, on all ranks alike. */
#define SKIP(reason)       \
    do {                   \
        test_skip(reason); \
        return;            \
    } while (0)

/* Unlike ck_assert_msg it costs nothing while it holds, so it may stand in a long loop. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))

#define EXPECT_OK(call) expect_status(__FILE__, __LINE__, #call, call, SKL_OK, NULL)

/* words must stand in the error message; "" asks only that there is one. */
#define EXPECT_ERROR(status, call, words) \
    expect_status(__FILE__, __LINE__, #call, call, status, words)

/* For misuse that the interface may class as a bad argument, a bad type or a bad state. */
#define EXPECT_REFUSED(call, words) expect_refusal(__FILE__, __LINE__, #call, call, words)

/* For a failure that may be put off until the next call that communicates. */
#define EXPECT_DEFERRED(status, call, words) \
    expect_status(__FILE__, __LINE__, #call, or_next_wait(call), status, words)

int test_rank(void);
int test_ranks(void);

/* A context on all ranks, shared by the tests so that it keeps its kernels. It has errors=return,
 * unless SKL_ERRORS says otherwise. */
skl_context *test_context(void);

/* Says where in its loops a test is; a failure prints it. */
void test_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives the test its whole time limit again. */
void test_restart_timeout(void);

/* Calls clean_up(object) when the test ends, last in, first out. */
void test_defer(void (*clean_up)(void *), void *object);

/* Runs now what was deferred since the mark, so that a long loop holds little memory. */
size_t test_mark(void);
void test_unwind(size_t mark);

/* Zeroed memory and formatted text that live until the test ends. */
void *test_allocate(uint64_t count, size_t size) __attribute__((returns_nonnull));
char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A path, the same on all ranks, in a private folder that is removed when the program ends. */
const char *test_path(const char *name);

void test_barrier(void);

/* What the macros above expand to. */
void test_register(const TTest *test, int rows);
void test_skip(const char *reason);
void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4), noreturn));
void expect_status(const char *file, int line, const char *call, skl_status found,
                   skl_status expected, const char *words);
void expect_refusal(const char *file, int line, const char *call, skl_status found,
                    const char *words);
skl_status or_next_wait(skl_status status);

#endif
