#include "comm/comm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How long a rank gives each lower one to print an error, and for how many of them at most. */
enum { SECONDS_PER_RANK = 2, MAX_RANKS_AWAITED = 4 };

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t starter;               /* the process in which this library started MPI, or 0 */
static atomic_int open_count;       /* of communicators */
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

/* The exit hook that finalizes MPI if this library started it, though not in a forked child.
 *
 * With a context still open, the program is leaving early, perhaps on this rank alone. Finalizing
 * would then wait for the other ranks for ever, while a plain exit makes the launcher end the job.
 * But a later exit hook or destructor may yet finalize the context, and comm_close then registers
 * this hook again. */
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

comm comm_self(monitor *watched)
{
    return (comm){.mpi = MPI_COMM_SELF, .size = 1, .monitor = watched};
}

void comm_close(comm *group)
{
    MPI_REQUIRE(MPI_Comm_free, &group->mpi);
    /* A hook that is registered during exit runs as soon as the current one has returned, so the
     * program's hook can still use MPI. */
    bool was_last = --open_count == 0;
    if (was_last && exit_found_open && atexit(end_mpi) != 0)
        end_mpi();
}

_Noreturn void comm_abort(const comm *group)
{
    bool running = comm_mpi_is_running();
    int rank = group ? group->rank : 0;
    if (!group && running)
        MPI_REQUIRE(MPI_Comm_rank, MPI_COMM_WORLD, &rank);

    /* Ranks cannot ask each other who has the error, since some may never get here. So higher ranks
     * wait. If a lower one has the error too, its abort ends this process before it prints. */
    (void)fflush(NULL);
    if (rank > 0)
        (void)sleep(SECONDS_PER_RANK *
                    (unsigned)(rank < MAX_RANKS_AWAITED ? rank : MAX_RANKS_AWAITED));
    (void)fprintf(stderr, "skelter: %s\n", message_buffer());
    if (running)
        (void)MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}
