/* Assertions, and the context, memory and files that tests borrow. */
#include "state.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

typedef struct {
    void (*clean_up)(void *);
    void *object;
} deferred;

static deferred *pending;
static size_t pending_count, pending_capacity;
static skl_context *shared_context;
static const char *skip_reason;
static char note[256];
static char folder[PATH_MAX];

void die(const char *what)
{
    (void)fprintf(stderr, "test harness: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 99);
    abort();
}

/* MPI_COMM_WORLD keeps its fatal error handler, so calls on it cannot return a failure. */
int test_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int test_ranks(void)
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

void test_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

skl_context *test_context(void)
{
    const char *options = getenv("SKL_ERRORS") ? NULL : "errors=return";
    if (!shared_context && skl_init(MPI_COMM_WORLD, options, &shared_context) != SKL_OK)
        die(skl_error_message());
    return shared_context;
}

void test_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(note, sizeof note, format, values);
    va_end(values);
}

void test_skip(const char *reason)
{
    skip_reason = reason;
}

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[3000];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    _ck_assert_failed(file, line, "Failed", note[0] ? "%s [%s]" : "%s%s", message, note);
    abort();
}

void expect_status(const char *file, int line, const char *call, skl_status found,
                   skl_status expected, const char *words)
{
    const char *message = found == SKL_OK ? "" : skl_error_message();
    if (found != expected)
        test_fail(file, line, "%s gave status %d, not %d: %s", call, found, expected, message);
    if (words && (!message[0] || !strstr(message, words)))
        test_fail(file, line, "the message of %s lacks \"%s\": %s", call, words, message);
}

void expect_refusal(const char *file, int line, const char *call, skl_status found,
                    const char *words)
{
    bool other_misuse = found == SKL_ERR_TYPE || found == SKL_ERR_STATE;
    expect_status(file, line, call, found, other_misuse ? found : SKL_ERR_ARGUMENT, words);
}

skl_status or_next_wait(skl_status status)
{
    return status == SKL_OK ? skl_wait(test_context()) : status;
}

void test_defer(void (*clean_up)(void *), void *object)
{
    if (pending_count == pending_capacity) {
        pending_capacity = 2 * pending_capacity + 64;
        deferred *grown = realloc(pending, pending_capacity * sizeof *pending);
        if (!grown)
            die("out of memory");
        pending = grown;
    }
    pending[pending_count++] = (deferred){clean_up, object};
}

size_t test_mark(void)
{
    return pending_count;
}

void test_unwind(size_t mark)
{
    while (pending_count > mark) {
        deferred last = pending[--pending_count];
        last.clean_up(last.object);
    }
}

void *test_allocate(uint64_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        die("out of memory");
    test_defer(free, memory);
    return memory;
}

char *test_format(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        die("out of memory");
    test_defer(free, text);
    return text;
}

const char *test_path(const char *name)
{
    return test_format("%s/%s", folder, name);
}

const char *state_end_test(bool failed)
{
    const char *reason = skip_reason;
    skip_reason = NULL;
    note[0] = '\0';
    if (failed) {
        pending_count = 0;
        shared_context = NULL;
    }
    return reason;
}

void state_open(void)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/skelter-test-XXXXXX", parent ? parent : "/tmp");
    if (test_rank() == 0 && !mkdtemp(folder))
        die("cannot make a temporary folder; set TMPDIR");
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);

    /* Check would put its own files in the current folder, which may be read-only. */
    if (setenv("TEMP", folder, 1) != 0)
        die("out of memory");
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

void state_close(void)
{
    if (shared_context && skl_finalize(shared_context) != SKL_OK)
        die(skl_error_message());
    free(pending);
    test_barrier();
    if (test_rank() == 0 && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        die("cannot remove the temporary folder");
}
