#include "context/trace_file.h"

#include <string.h>

#include "comm/file.h"
#include "comm/messages.h"

/* Each event comes with the comma before it, so the list needs a first one. */
static const char opening[] =
    "{\"otherData\":{\"format\":\"skelter-trace\",\"version\":1},\"traceEvents\":[\n"
    "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,"
    "\"args\":{\"sort_index\":0}}";
static const char closing[] = "\n]}\n";

/* The first rank writes for all, so the file need not be on a shared file system. */
static skl_status write_parts(skl_context *context, const shared_file *file, skl_status status,
                              uint64_t *offset)
{
    comm *group = &context->comm;
    const text *own = &context->monitor.timeline;
    for (int rank = 0; rank < group->size; rank++) {
        if (group->rank != 0 && group->rank != rank)
            continue;
        char piece[1 << 16];
        int bytes = sizeof piece;
        for (size_t done = 0; bytes == sizeof piece; done += sizeof piece) {
            if (group->rank == rank) {
                bytes =
                    (int)(own->length - done < sizeof piece ? own->length - done : sizeof piece);
                memcpy(piece, text_string(own) + done, (size_t)bytes);
            }
            if (group->rank != 0) {
                MPI_REQUIRE(MPI_Ssend, piece, bytes, MPI_CHAR, 0, TAG_TRACE, group->mpi);
                continue;
            }
            if (rank != 0) {
                MPI_Status arrived;
                MPI_REQUIRE(MPI_Recv, piece, sizeof piece, MPI_CHAR, rank, TAG_TRACE, group->mpi,
                            &arrived);
                MPI_REQUIRE(MPI_Get_count, &arrived, MPI_CHAR, &bytes);
            }
            if (status == SKL_OK)
                status = shared_file_write(file, *offset, (size_t)bytes, piece);
            *offset += (uint64_t)bytes;
        }
    }
    return status;
}

static skl_status write_file(skl_context *context, const char *path)
{
    comm *group = &context->comm;
    comm alone = {.mpi = MPI_COMM_SELF, .size = 1, .monitor = &context->monitor};
    shared_file file;
    uint64_t offset = strlen(opening);

    skl_status status = comm_agree(group, text_status(&context->monitor.timeline));
    if (group->rank == 0)
        if (status == SKL_OK)
            status = shared_file_open_to_write(&alone, SKL_OK, path, 0, 0, true, &file);
    RETURN_IF_ERROR(comm_agree(group, status));
    if (group->rank == 0)
        status = shared_file_write(&file, 0, offset, opening);
    status = write_parts(context, &file, status, &offset);
    if (group->rank == 0) {
        if (status == SKL_OK)
            status = shared_file_write(&file, offset, strlen(closing), closing);
        status = shared_file_close(&file, status);
    }
    return comm_agree(group, status);
}

skl_status trace_file_start(skl_context *context)
{
    /* An empty timeline shows now whether the file can be written, but would stay in a stream. */
    const char *path = options_get(&context->options, OPTION_TRACE);
    RETURN_IF_ERROR(write_file(context, file_is_stream(path) ? "/dev/null" : path));
    comm_barrier(&context->comm);
    context->monitor.origin = monitor_clock();
    context->monitor.tracing = true;
    monitor_name_track(&context->monitor, HOST_TRACK, "host");
    return SKL_OK;
}

skl_status trace_file_write(skl_context *context, skl_status status)
{
    char earlier[MESSAGE_CAPACITY];
    memcpy(earlier, message_buffer(), sizeof earlier);
    context->monitor.tracing = false;
    skl_status written = write_file(context, options_get(&context->options, OPTION_TRACE));
    return status == SKL_OK ? written : FAIL(status, "%s", earlier);
}
