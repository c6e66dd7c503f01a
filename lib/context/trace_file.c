#include "context/trace_file.h"

#include <string.h>

#include "base/numbers.h"
#include "comm/file.h"
#include "comm/messages.h"

/* Each event comes with the comma before it, so the list needs a first one. */
static const char opening[] =
    "{\"otherData\":{\"format\":\"skelter-trace\",\"version\":1},\"traceEvents\":[\n"
    "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":0,\"tid\":0,"
    "\"args\":{\"sort_index\":0}}";
static const char closing[] = "\n]}\n";

/* A timeline travels in pieces of this size. A shorter one, which may be empty, is the last. */
enum { PIECE_BYTES = 1 << 16 };

static void send_timeline(comm *group, const text *timeline)
{
    size_t bytes = PIECE_BYTES;
    for (size_t done = 0; bytes == PIECE_BYTES; done += bytes) {
        bytes = min_of(timeline->length - done, PIECE_BYTES);
        comm_send(group, 0, TAG_TRACE, text_string(timeline) + done, bytes);
    }
}

/* After a failure it writes nothing more. */
typedef struct {
    shared_file file;
    uint64_t offset;
    skl_status status;
} writer;

static void append(writer *to, const char *data, size_t bytes)
{
    if (to->status == SKL_OK)
        to->status = shared_file_write(&to->file, to->offset, bytes, data);
    to->offset += bytes;
}

/* Receives every piece even after a failed write, since the senders wait. */
static skl_status receive_and_write(comm *group, const text *timeline, writer *to)
{
    append(to, opening, strlen(opening));
    append(to, text_string(timeline), timeline->length);
    for (int rank = 1; rank < group->size; rank++)
        for (size_t bytes = PIECE_BYTES; bytes == PIECE_BYTES;) {
            char piece[PIECE_BYTES];
            bytes = comm_receive(group, rank, TAG_TRACE, piece, sizeof piece);
            append(to, piece, bytes);
        }
    append(to, closing, strlen(closing));
    return shared_file_close(&to->file, to->status);
}

/* The first rank writes for all, so the file need not be on a shared file system. */
static skl_status write_file(skl_context *context, const char *path)
{
    comm *group = &context->comm, alone = comm_self(&context->monitor);
    const text *timeline = &context->monitor.timeline;
    writer to = {.status = SKL_OK};

    skl_status status = comm_agree(group, text_status(timeline));
    if (status == SKL_OK && group->rank == 0)
        status = shared_file_open_to_write(&alone, SKL_OK, path, 0, 0, true, &to.file);
    RETURN_IF_ERROR(comm_agree(group, status));
    if (group->rank == 0)
        status = receive_and_write(group, timeline, &to);
    else
        send_timeline(group, timeline);
    return comm_agree(group, status);
}

skl_status trace_file_start(skl_context *context)
{
    /* Writing an empty timeline shows now, and not after the run, whether the file can be written.
     * It could not be taken back from a stream, so a stream is not tried. */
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
