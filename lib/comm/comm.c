#include "comm/comm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"

enum { DESCRIPTION_CAPACITY = 512, SECONDS_FOR_FIRST_RANK = 2 };

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t starter; /* the process in which this library started MPI, or 0 */
static atomic_int open_count;

void comm_require(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return;
    char cause[MPI_MAX_ERROR_STRING] = "unknown error";
    int length;
    (void)MPI_Error_string(code, cause, &length);
    (void)fprintf(stderr, "skelter: %s failed: %s\n", call, cause);
    (void)MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

bool comm_mpi_is_running(void)
{
    int started, ended;
    MPI_REQUIRE(MPI_Initialized, &started);
    MPI_REQUIRE(MPI_Finalized, &ended);
    return started && !ended;
}

/* With a context still open, the program is leaving early, perhaps on this rank alone. Finalizing
 * would then wait for the others for ever, while a plain exit makes the launcher end the job. */
static void end_mpi(void)
{
    if (getpid() == starter && open_count == 0 && comm_mpi_is_running())
        MPI_REQUIRE(MPI_Finalize, );
}

static skl_status start_mpi(void)
{
    int started, level;
    MPI_REQUIRE(MPI_Initialized, &started);
    if (started)
        return comm_mpi_is_running() ? SKL_OK : FAIL(SKL_ERR_MPI, "MPI is already finalized");
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS)
        return FAIL(SKL_ERR_MPI, "MPI could not be started");
    starter = getpid();
    return atexit(end_mpi) == 0 ? SKL_OK : FAIL(SKL_ERR_MPI, "cannot arrange to end MPI at exit");
}

skl_status comm_start_mpi(bool *ours)
{
    (void)pthread_mutex_lock(&start_lock);
    skl_status status = start_mpi();
    *ours = starter != 0;
    (void)pthread_mutex_unlock(&start_lock);
    return status;
}

skl_status comm_open(MPI_Comm parent, monitor *watched, comm *opened)
{
    if (parent == MPI_COMM_NULL)
        return FAIL(SKL_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    int joins_two_groups;
    MPI_REQUIRE(MPI_Comm_test_inter, parent, &joins_two_groups);
    if (joins_two_groups)
        return FAIL(SKL_ERR_ARGUMENT, "an intercommunicator cannot hold a context");

    *opened = (comm){.monitor = watched};
    if (MPI_Comm_dup(parent, &opened->mpi) != MPI_SUCCESS)
        return FAIL(SKL_ERR_MPI, "the communicator cannot be duplicated");
    MPI_REQUIRE(MPI_Comm_set_errhandler, opened->mpi, MPI_ERRORS_RETURN);
    MPI_REQUIRE(MPI_Comm_rank, opened->mpi, &opened->rank);
    MPI_REQUIRE(MPI_Comm_size, opened->mpi, &opened->size);
    watched->rank = opened->rank;
    open_count++;
    return SKL_OK;
}

void comm_close(comm *group)
{
    MPI_REQUIRE(MPI_Comm_free, &group->mpi);
    open_count--;
}

_Noreturn void comm_abort(const comm *group)
{
    bool running = comm_mpi_is_running();
    int rank = group ? group->rank : 0;
    if (!group && running)
        MPI_REQUIRE(MPI_Comm_rank, MPI_COMM_WORLD, &rank);

    /* If a lower rank has the error too, its abort ends this one before it speaks. */
    (void)fflush(NULL);
    if (rank > 0)
        (void)sleep(SECONDS_FOR_FIRST_RANK * (unsigned)(rank < 4 ? rank : 4));
    (void)fprintf(stderr, "skelter: %s\n", message_buffer());
    if (running)
        (void)MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

/* Open MPI 4.1 and MPICH 4.0 compare 64-bit unsigned values as signed in places, so those that
 * are reduced stay below 2^63. */
static void take_largest(comm *group, uint64_t *values, int count)
{
    uint64_t start = span_start(group->monitor);
    MPI_REQUIRE(MPI_Allreduce, MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, group->mpi);
    span_end(group->monitor, "mpi", "MPI_Allreduce", start);
}

skl_status comm_agree_most(comm *group, skl_status status, uint64_t *values, int count)
{
    if (group->size == 1)
        return status;
    bool was_deferred = group->deferred != SKL_OK;
    if (was_deferred)
        status = comm_deferred(group);
    group->deferred = SKL_OK;

    /* Deferred failures came first, and among equals the lowest rank speaks. */
    uint64_t words[1 + AGREED_VALUES] = {0};
    if (status != SKL_OK)
        words[0] = (uint64_t)was_deferred << 40 | (uint64_t)(group->size - group->rank) << 8 |
                   (uint64_t)status;
    for (int i = 0; i < count; i++)
        words[1 + i] = values[i];
    take_largest(group, words, 1 + AGREED_VALUES);
    for (int i = 0; i < count; i++)
        values[i] = words[1 + i];
    if (words[0] == 0)
        return SKL_OK;

    int failed = group->size - (int)(uint32_t)(words[0] >> 8);
    if (failed == group->rank && !was_deferred)
        message_prefix("rank %d: ", failed);
    MPI_REQUIRE(MPI_Bcast, message_buffer(), MESSAGE_CAPACITY, MPI_CHAR, failed, group->mpi);
    return (skl_status)(words[0] & 0xff);
}

void comm_defer(comm *group, skl_status status, const char *call)
{
    if (group->deferred != SKL_OK)
        return;
    message_prefix("an earlier %s failed on rank %d: ", call, group->rank);
    memcpy(group->deferred_message, message_buffer(), MESSAGE_CAPACITY);
    group->deferred = status;
}

skl_status comm_deferred(const comm *group)
{
    return group->deferred == SKL_OK ? SKL_OK
                                     : FAIL(group->deferred, "%s", group->deferred_message);
}

skl_status comm_check_same(comm *group, const char *description)
{
    if (group->size == 1)
        return SKL_OK;
    uint64_t hash = digest_bytes(description, strlen(description)).low >> 1;
    uint64_t extremes[] = {hash, INT64_MAX - hash};
    take_largest(group, extremes, 2);
    if (extremes[0] == INT64_MAX - extremes[1])
        return SKL_OK;

    char first[DESCRIPTION_CAPACITY], other[DESCRIPTION_CAPACITY];
    (void)snprintf(first, sizeof first, "%s", description);
    memcpy(other, first, sizeof other);
    uint64_t first_hash = hash;
    MPI_REQUIRE(MPI_Bcast, &first_hash, 1, MPI_UINT64_T, 0, group->mpi);
    uint64_t nearness = hash == first_hash ? 0 : (uint64_t)(group->size - group->rank);
    take_largest(group, &nearness, 1);
    int differing = group->size - (int)nearness;
    MPI_REQUIRE(MPI_Bcast, first, sizeof first, MPI_CHAR, 0, group->mpi);
    MPI_REQUIRE(MPI_Bcast, other, sizeof other, MPI_CHAR, differing, group->mpi);
    return FAIL(SKL_ERR_ARGUMENT, "the ranks make different calls: rank 0 calls %s, but rank %d %s",
                first, differing, other);
}
