/* main: selects the registered tests and runs them one by one, keeping the ranks in step. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "objects.h"
#include "state.h"

enum { MAX_TESTS = 1024, DEFAULT_TIMEOUT = 300, SECONDS_FOR_OTHERS_TO_FAIL = 10 };
enum { EXIT_SKIPPED = 77 };
typedef enum { PASSED, FAILED, SKIPPED, OUTCOMES } outcome;

typedef struct {
    const TTest *test;
    int rows;
    char suite[64];
} entry;

static entry entries[MAX_TESTS];
static size_t entry_count;
static const TTest *running;
static MPI_Comm verdicts;

void test_register(const TTest *test, int rows)
{
    if (entry_count == MAX_TESTS)
        abort();
    entry *added = &entries[entry_count++];
    const char *slash = strrchr(test->file, '/');
    const char *file = slash ? slash + 1 : test->file;
    *added = (entry){.test = test, .rows = rows};
    (void)snprintf(added->suite, sizeof added->suite, "%.*s", (int)strcspn(file, "."), file);
}

static int by_position(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    int order = strcmp(a->suite, b->suite);
    return order ? order : a->test->line - b->test->line;
}

static bool is_named(const entry *candidate, const char *name)
{
    return strcmp(name, candidate->suite) == 0 || strcmp(name, candidate->test->name) == 0;
}

static bool is_selected(const entry *candidate, char **names)
{
    const char *suite = getenv("CK_RUN_SUITE");
    const char *test = getenv("CK_RUN_CASE");
    if ((suite && strcmp(suite, candidate->suite) != 0) ||
        (test && strcmp(test, candidate->test->name) != 0))
        return false;

    bool any_wanted = false;
    bool wanted = false;
    for (; *names; names++) {
        if (**names != '-') {
            any_wanted = true;
            wanted |= is_named(candidate, *names);
        } else if (is_named(candidate, *names + 1)) {
            return false;
        }
    }
    return wanted || !any_wanted;
}

/* A misspelt name would otherwise drop its tests without a word. */
static void check_names(char **names)
{
    for (; *names; names++) {
        bool known = false;
        for (size_t i = 0; i < entry_count; i++)
            known |= is_named(&entries[i], *names + (**names == '-'));
        if (!known)
            die(test_format("no suite or test is called %s; try --list", *names));
    }
}

static void on_timeout(int signal_number)
{
    static const char text[] = ": timed out\n";
    (void)signal_number;
    if (write(STDERR_FILENO, running->name, strlen(running->name)) > 0)
        (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_FAILURE);
}

void test_restart_timeout(void)
{
    const char *timeout = getenv("SKELTER_TEST_TIMEOUT");
    if (signal(SIGALRM, on_timeout) == SIG_ERR)
        die("cannot set the timeout");
    alarm(timeout ? (unsigned)strtoul(timeout, NULL, 10) : DEFAULT_TIMEOUT);
}

/* A rank that failed alone has left the others inside a collective call: then the job ends. */
static bool any_rank_failed(bool failed)
{
    int own = failed;
    int any = 0;
    int done = 0;
    MPI_Request request;
    double deadline = MPI_Wtime() + SECONDS_FOR_OTHERS_TO_FAIL;
    MPI_Iallreduce(&own, &any, 1, MPI_INT, MPI_LOR, verdicts, &request);
    while (failed && !done) {
        if (MPI_Wtime() > deadline)
            die("the other ranks still wait for the one that failed");
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return any;
}

static void run_and_clean_up(int row)
{
    /* Check has just put in its own handler of the alarm, which would kill the whole process group
     * without a word. It puts the earlier one back afterwards. */
    test_restart_timeout();
    random_seed((uint64_t)row);
    running->fn(row);
    test_unwind(0);
}

static bool row_fails(const entry *current, int row)
{
    TTest whole = *current->test;
    whole.fn = run_and_clean_up;
    Suite *suite = suite_create(current->suite);
    TCase *single = tcase_create(whole.name);
    tcase_add_loop_test(single, &whole, row, row + 1);
    suite_add_tcase(suite, single);

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run(runner, current->suite, whole.name, CK_SILENT);
    bool failed = srunner_ntests_failed(runner) > 0;
    if (failed) {
        TestResult **results = srunner_failures(runner);
        printf("\n%s:%d: %s, row %d, rank %d of %d: %s\n", tr_lfile(results[0]), tr_lno(results[0]),
               whole.name, row, test_rank(), test_ranks(), tr_msg(results[0]));
        (void)fflush(stdout);
        free(results);
    }
    srunner_free(runner);
    return any_rank_failed(failed);
}

static outcome run(const entry *current)
{
    const char *skipped = NULL;
    bool failed = false;
    double start = MPI_Wtime();

    /* The name goes out first, so that it stands above a crash. */
    if (test_rank() == 0) {
        printf("%s %s ... ", current->suite, current->test->name);
        (void)fflush(stdout);
    }
    running = current->test;
    for (int row = 0; row < current->rows && !failed && !skipped; row++) {
        test_restart_timeout();
        failed = row_fails(current, row);
        skipped = state_end_test(failed);
    }
    alarm(0);
    if (test_rank() == 0 && skipped)
        printf("skipped: %s\n", skipped);
    else if (test_rank() == 0)
        printf("%s (%.2f s)\n", failed ? "FAILED" : "ok", MPI_Wtime() - start);
    if (failed)
        return FAILED;
    return skipped ? SKIPPED : PASSED;
}

int main(int argc, char **argv)
{
    qsort(entries, entry_count, sizeof *entries, by_position);
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < entry_count; i++)
            printf("%s %s\n", entries[i].suite, entries[i].test->name);
        return EXIT_SUCCESS;
    }

    int threads = MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
    MPI_Comm_dup(MPI_COMM_WORLD, &verdicts);
    check_names(argv + 1);
    state_open();

    int counts[OUTCOMES] = {0};
    for (size_t i = 0; i < entry_count; i++)
        if (is_selected(&entries[i], argv + 1))
            counts[run(&entries[i])]++;
    if (test_rank() == 0)
        printf("%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED],
               counts[SKIPPED]);

    state_close();
    MPI_Comm_free(&verdicts);
    MPI_Finalize();
    if (counts[FAILED] || counts[PASSED] + counts[SKIPPED] == 0)
        return EXIT_FAILURE;
    return counts[PASSED] ? EXIT_SUCCESS : EXIT_SKIPPED;
}
