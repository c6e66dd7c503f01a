/* How a program ends: the ranks agree, and the first prints the warnings and the failure. */
#include "job.h"

#include "job_warnings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int job_finish(const char *program, bool ok, int failure_status)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = FAIL("cannot write to standard output: %s", strerror(errno));
    bool succeeded = job_agree(ok);
    job_warnings_print();
    if (succeeded)
        return EXIT_SUCCESS;
    if (job_rank() == 0)
        (void)fprintf(stderr, "%s: %s\n", program, failure_message());

    /* The launcher kills every rank as soon as one has failed, printed or not. */
    job_barrier();
    return failure_status;
}
