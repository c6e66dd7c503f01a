#include "comm/node_memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The memory is an anonymous file of the first member, which the others open through /proc. Unlike
 * an MPI window it can fail on one rank without harm, takes no room in a container's small
 * /dev/shm, and leaves nothing behind when a job is killed. */
typedef struct {
    uint64_t process, descriptor, device, inode;
} file_address;

static int create_file(size_t bytes, file_address *address)
{
    int descriptor = memfd_create("skelter", MFD_CLOEXEC);
    struct stat facts;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0 &&
        fstat(descriptor, &facts) == 0)
        *address =
            (file_address){(uint64_t)getpid(), (uint64_t)descriptor, facts.st_dev, facts.st_ino};
    return descriptor;
}

/* In another process namespace the number would name a stranger, so the file is looked at first. */
static int open_file(const file_address *address)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/fd/%" PRIu64, address->process,
                   address->descriptor);
    struct stat facts;
    bool is_ours = stat(path, &facts) == 0 && facts.st_dev == address->device &&
                   facts.st_ino == address->inode;
    return is_ours ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static bool map_file(node_memory *shared)
{
    size_t bytes = shared->share * (size_t)shared->size;
    file_address address = {0};
    int descriptor = shared->own == 0 ? create_file(bytes, &address) : -1;
    MPI_REQUIRE(MPI_Bcast, &address, sizeof address, MPI_BYTE, 0, shared->mpi);
    if (shared->own > 0 && address.process != 0)
        descriptor = open_file(&address);

    void *data = descriptor >= 0 && address.process != 0
                     ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    shared->data = data == MAP_FAILED ? NULL : data;
    shared->members = calloc((size_t)shared->size, sizeof *shared->members);
    /* Each member takes its own pages, so they lie near it, and a shortage shows now. */
    int works = shared->data && shared->members &&
                fallocate(descriptor, 0, (off_t)(shared->share * (size_t)shared->own),
                          (off_t)shared->share) == 0;
    MPI_REQUIRE(MPI_Allreduce, MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, shared->mpi);
    if (descriptor >= 0)
        (void)close(descriptor);
    return works;
}

bool node_memory_open(comm *group, size_t share, node_memory *opened)
{
    *opened = (node_memory){.share = share};
    MPI_REQUIRE(MPI_Comm_split_type, group->mpi, MPI_COMM_TYPE_SHARED, group->rank, MPI_INFO_NULL,
                &opened->mpi);
    MPI_REQUIRE(MPI_Comm_size, opened->mpi, &opened->size);
    MPI_REQUIRE(MPI_Comm_rank, opened->mpi, &opened->own);
    if (opened->size == 1 || !map_file(opened)) {
        node_memory_close(opened);
        return false;
    }
    MPI_REQUIRE(MPI_Allgather, &group->rank, 1, MPI_INT, opened->members, 1, MPI_INT, opened->mpi);
    return true;
}

void node_memory_close(node_memory *shared)
{
    if (shared->data)
        (void)munmap(shared->data, shared->share * (size_t)shared->size);
    if (shared->size > 0)
        MPI_REQUIRE(MPI_Comm_free, &shared->mpi);
    free(shared->members);
    *shared = (node_memory){0};
}

void node_memory_meet(comm *group, const node_memory *shared)
{
    uint64_t start = span_start(group->monitor);
    atomic_thread_fence(memory_order_release);
    MPI_REQUIRE(MPI_Barrier, shared->mpi);
    atomic_thread_fence(memory_order_acquire);
    span_end(group->monitor, "mpi", "MPI_Barrier", start);
}
