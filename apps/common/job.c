#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Without working MPI there is no way to agree on anything. */
static void require(int code)
{
    if (mpi_ok(code))
        return;
    (void)fprintf(stderr, "%s\n", failure_message());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

static void end_mpi(void)
{
    int ended = 0;
    if (MPI_Finalized(&ended) == MPI_SUCCESS && !ended)
        MPI_Finalize();
}

static MPI_Comm narrowed;
static bool is_narrowed;

void job_narrow(MPI_Comm ranks)
{
    narrowed = ranks;
    is_narrowed = ranks != MPI_COMM_NULL;
}

MPI_Comm job_ranks(void)
{
    int started = 0;
    require(MPI_Initialized(&started));
    if (!started) {
        int provided = 0;
        require(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided));
        require(atexit(end_mpi) == 0 ? MPI_SUCCESS : MPI_ERR_OTHER);
    }
    return is_narrowed ? narrowed : MPI_COMM_WORLD;
}

int job_rank(void)
{
    int rank = 0;
    require(MPI_Comm_rank(job_ranks(), &rank));
    return rank;
}

int job_size(void)
{
    int size = 1;
    require(MPI_Comm_size(job_ranks(), &size));
    return size;
}

bool skelter_ok(skl_status status)
{
    return status == SKL_OK || FAIL("%s", skl_error_message());
}

bool mpi_ok(int code)
{
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return FAIL("MPI failed with error %d: %s", code, text);
}

bool job_agree(bool ok)
{
    int size = job_size();
    int mine = ok ? size : job_rank();
    int first_failed = size;
    require(MPI_Allreduce(&mine, &first_failed, 1, MPI_INT, MPI_MIN, job_ranks()));
    if (first_failed == size)
        return true;

    char message[FAILURE_CAPACITY];
    memcpy(message, failure_message(), sizeof message);
    require(MPI_Bcast(message, FAILURE_CAPACITY, MPI_CHAR, first_failed, job_ranks()));
    return FAIL("%s", message);
}

void *job_gather(const void *own, int count, size_t size, int *total)
{
    int ranks = job_size(), bytes = count * (int)size, all_bytes = 0;
    int *sizes = allocate(2 * (uint64_t)ranks, sizeof *sizes, "the sizes of the ranks' lists");
    void *all = NULL;
    if (all_ok(sizes != NULL)) {
        int *offsets = sizes + ranks;
        require(MPI_Gather(&bytes, 1, MPI_INT, sizes, 1, MPI_INT, 0, job_ranks()));
        for (int rank = 0; rank < ranks; rank++) {
            offsets[rank] = all_bytes;
            all_bytes += sizes[rank];
        }
        all = allocate((uint64_t)all_bytes + 1, 1, "the ranks' lists");
        if (all_ok(all != NULL)) {
            require(
                MPI_Gatherv(own, bytes, MPI_BYTE, all, sizes, offsets, MPI_BYTE, 0, job_ranks()));
            *total = all_bytes / (int)size;
        } else {
            free(all);
            all = NULL;
        }
    }
    free(sizes);
    return all;
}

void job_barrier(void)
{
    require(MPI_Barrier(job_ranks()));
}
