#include "injection.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "shim.h"

static const shim_controls *shim;
static int victim, trials;
static char failed_function[64]; /* in this trial; the same on all ranks */

void injection_arm(void)
{
    if (test_rank() == victim && !failed_function[0])
        shim->arm();
}

void injection_disarm(void)
{
    const char *function = shim->disarm();
    if (function)
        (void)snprintf(failed_function, sizeof failed_function, "%s", function);
    MPI_Bcast(failed_function, sizeof failed_function, MPI_CHAR, victim, MPI_COMM_WORLD);
    test_note("trial %d, %s failed on rank %d", trials, failed_function, victim);
}

static void expect_agreement(skl_status status, const char *call)
{
    int extremes[] = {(int)status, -(int)status};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    EXPECT(extremes[0] == -extremes[1], "%s gave status %d here and %d to %d in all: %s", call,
           status, -extremes[1], extremes[0], status ? skl_error_message() : "");
}

bool injection_judge(skl_status status, skl_context *context, const char *call)
{
    injection_disarm();
    expect_agreement(status, call);
    if (status == SKL_OK && context) {
        status = skl_wait(context);
        expect_agreement(status, "the next wait");
    }
    if (status == SKL_OK)
        return true;
    const char *message = skl_error_message();
    EXPECT(failed_function[0], "%s failed by itself: %s", call, message);
    EXPECT(test_ranks() == 1 || strstr(message, test_format("rank %d", victim)),
           "the message of %s does not name the rank: %s", call, message);
    if (context)
        EXPECT_OK(skl_wait(context));
    return false;
}

void inject_in_turn(void (*trial)(void), int row)
{
    shim = dlsym(RTLD_DEFAULT, "shim");
    EXPECT(shim, "run this program with the shim in LD_PRELOAD");
    victim = row == 0 ? test_ranks() - 1 : 0;
    trials = 0;
    shim->forget();
    do {
        size_t mark = test_mark();
        failed_function[0] = '\0';
        trials++;
        /* The limit is there to catch a hang, so it holds for each trial. Their number grows with
         * the library, and on a GPU one that starts a context can take a second. */
        test_restart_timeout();
        trial();
        test_unwind(mark);
    } while (failed_function[0]);

    /* Some calls give the first rank nothing to do. */
    EXPECT(trials > 1 || row > 0, "nothing was made to fail");
    if (test_rank() == 0)
        printf("%d faults on rank %d, ", trials - 1, victim);
}
