#include "comm/comm.h"

#include <assert.h>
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
static atomic_bool exit_found_open; /* the program is leaving, and a communicator was still open */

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
 * would then wait for the others for ever, while a plain exit makes the launcher end the job. But
 * a later exit hook or destructor may yet finalize the context: see comm_close. */
static void end_mpi(void)
{
    exit_found_open = open_count > 0;
    if (getpid() == starter && !exit_found_open && comm_mpi_is_running())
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

void comm_open_node(comm *group, comm *node)
{
    *node = (comm){.monitor = group->monitor};
    MPI_REQUIRE(MPI_Comm_split_type, group->mpi, MPI_COMM_TYPE_SHARED, group->rank, MPI_INFO_NULL,
                &node->mpi);
    MPI_REQUIRE(MPI_Comm_rank, node->mpi, &node->rank);
    MPI_REQUIRE(MPI_Comm_size, node->mpi, &node->size);
    open_count++;
}

void comm_close(comm *group)
{
    MPI_REQUIRE(MPI_Comm_free, &group->mpi);
    /* A hook that is registered during exit runs as soon as the current one has returned, so the
     * program's hook can still use MPI. */
    if (--open_count == 0 && exit_found_open && atexit(end_mpi) != 0)
        end_mpi();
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
void comm_largest(comm *group, uint64_t *values, int count)
{
    if (group->size > 1)
        COLLECTIVE(group, MPI_Allreduce, MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX);
}

/* A vote packs an urgency, a rank and a status, so that the largest vote is the failure to report:
 * a deferred one came before one of this call, hearsay has no full message, and among equals the
 * lowest rank speaks. */
enum { HEARSAY = 1, FAILED_NOW, FAILED_EARLIER };
enum { RANK_SHIFT = 8, URGENCY_SHIFT = 40 };

uint64_t comm_vote(const comm *group, skl_status status)
{
    bool is_deferred = group->deferred != SKL_OK;
    uint64_t urgency = is_deferred && !group->deferred_is_foreign ? FAILED_EARLIER
                       : status != SKL_OK                         ? FAILED_NOW
                       : is_deferred                              ? HEARSAY
                                                                  : 0;
    if (urgency == 0)
        return 0;
    return urgency << URGENCY_SHIFT | (uint64_t)(group->size - group->rank) << RANK_SHIFT |
           (uint64_t)(urgency == FAILED_NOW ? status : group->deferred);
}

static int rank_of_vote(const comm *group, uint64_t vote)
{
    return group->size - (int)(uint32_t)(vote >> RANK_SHIFT);
}

static skl_status status_of_vote(uint64_t vote)
{
    return (skl_status)(uint8_t)vote;
}

skl_status comm_conclude(comm *group, uint64_t largest_vote)
{
    if (largest_vote == 0)
        return SKL_OK;
    int failed = rank_of_vote(group, largest_vote);
    if (failed == group->rank && largest_vote >> URGENCY_SHIFT == FAILED_NOW)
        message_prefix("rank %d: ", failed);
    else if (failed == group->rank)
        message_set("%s", group->deferred_message);
    group->deferred = SKL_OK;
    COLLECTIVE(group, MPI_Bcast, message_buffer(), MESSAGE_CAPACITY, MPI_CHAR, failed);
    return status_of_vote(largest_vote);
}

skl_status comm_agree_max(comm *group, skl_status status, uint64_t *values, int count)
{
    assert(count <= AGREED_VALUES);
    if (group->size == 1)
        return status;
    uint64_t words[1 + AGREED_VALUES] = {comm_vote(group, status)};
    for (int i = 0; i < count; i++)
        words[1 + i] = values[i];
    comm_largest(group, words, 1 + AGREED_VALUES);
    for (int i = 0; i < count; i++)
        values[i] = words[1 + i];
    return comm_conclude(group, words[0]);
}

void comm_defer(comm *group, skl_status status, const char *call)
{
    if (group->deferred != SKL_OK && !group->deferred_is_foreign)
        return;
    message_prefix("an earlier %s failed on rank %d: ", call, group->rank);
    memcpy(group->deferred_message, message_buffer(), MESSAGE_CAPACITY);
    group->deferred = status;
    group->deferred_is_foreign = false;
}

void comm_defer_foreign(comm *group, uint64_t vote)
{
    if (group->deferred != SKL_OK)
        return;
    (void)snprintf(group->deferred_message, MESSAGE_CAPACITY,
                   "an earlier call failed on rank %d; skl_wait tells why",
                   rank_of_vote(group, vote));
    group->deferred = status_of_vote(vote);
    group->deferred_is_foreign = true;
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
    comm_largest(group, extremes, 2);
    if (extremes[0] == INT64_MAX - extremes[1])
        return SKL_OK;

    char first[DESCRIPTION_CAPACITY], other[DESCRIPTION_CAPACITY];
    (void)snprintf(first, sizeof first, "%s", description);
    memcpy(other, first, sizeof other);
    uint64_t first_hash = hash;
    COLLECTIVE(group, MPI_Bcast, &first_hash, 1, MPI_UINT64_T, 0);
    uint64_t nearness = hash == first_hash ? 0 : (uint64_t)(group->size - group->rank);
    comm_largest(group, &nearness, 1);
    int differing = group->size - (int)nearness;
    COLLECTIVE(group, MPI_Bcast, first, sizeof first, MPI_CHAR, 0);
    COLLECTIVE(group, MPI_Bcast, other, sizeof other, MPI_CHAR, differing);
    return FAIL(SKL_ERR_ARGUMENT, "the ranks make different calls: rank 0 calls %s, but rank %d %s",
                first, differing, other);
}
