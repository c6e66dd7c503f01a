#include "comm/descriptors.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/digest.h"

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, BACKLOG = 16 };

/* What a rank tells its two partners through MPI. */
typedef struct {
    int64_t process;
    digest name;     /* of its socket, which anyone on the machine can list */
    digest password; /* what it expects in every message */
    bool listens;
} introduction;

/* The body of a message that carries one descriptor. */
typedef struct {
    digest password;
    int64_t index;
} label;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} control_data;

static skl_status socket_failure(const char *call)
{
    return FAIL(SKL_ERR_IO, "%s failed on a socket between ranks: %s", call, strerror(errno));
}

/* A path that starts with a zero byte is an abstract name, which is in no file system. */
static struct sockaddr_un address_of(const introduction *rank)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                   "skelter-%016" PRIx64 "%016" PRIx64, rank->name.low, rank->name.high);
    return address;
}

static skl_status start_listening(introduction *own, int *listener)
{
    digest secrets[2];
    if (getrandom(secrets, sizeof secrets, 0) != (ssize_t)sizeof secrets)
        return socket_failure("getrandom");
    own->name = secrets[0];
    own->password = secrets[1];
    struct sockaddr_un address = address_of(own);
    *listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(*listener, BACKLOG) != 0)
        return socket_failure("listening");
    own->listens = true;
    return SKL_OK;
}

/* Under gVisor, SO_PEERCRED gives the asking process's own id, whoever the peer is. No other
 * process can bring that answer about, so it is accepted. The random name and the password are then
 * the only protection. */
static bool is_from_rank(int connection, const introduction *rank)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid() && (peer.pid == rank->process || peer.pid == getpid());
}

static struct msghdr message_of(struct iovec *body, control_data *control)
{
    return (struct msghdr){.msg_iov = body,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

static skl_status send_one(int connection, label body, int descriptor)
{
    control_data control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct iovec vector = {&body, sizeof body};
    struct msghdr message = message_of(&vector, &control);
    return sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? socket_failure("sendmsg") : SKL_OK;
}

/* The messages wait in the socket until the receiver accepts the connection. */
static skl_status send_all(const introduction *receiver, const int *descriptors, int count)
{
    int connection = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (connection < 0)
        return socket_failure("socket");
    struct sockaddr_un address = address_of(receiver);
    skl_status status = SKL_OK;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        status = socket_failure("connect");
    else if (!is_from_rank(connection, receiver))
        status = FAIL(SKL_ERR_IO, "the other rank's socket belongs to another user or container");
    for (int i = 0; i < count && status == SKL_OK; i++)
        if (descriptors[i] >= 0)
            status = send_one(connection, (label){receiver->password, i}, descriptors[i]);
    (void)close(connection); /* what was sent is queued already */
    return status;
}

/* Takes messages until there are no more, and keeps the descriptors of those that are right. */
static void receive_all(int connection, digest password, int *descriptors, int count)
{
    for (;;) {
        label body = {.index = -1};
        control_data control = {.bytes = {0}};
        struct iovec vector = {&body, sizeof body};
        struct msghdr message = message_of(&vector, &control);
        if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0 ||
            control.header.cmsg_len != CMSG_LEN(sizeof(int)) ||
            control.header.cmsg_type != SCM_RIGHTS)
            return;
        int descriptor;
        memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
        if (digest_equal(body.password, password) && body.index >= 0 && body.index < count &&
            descriptors[body.index] < 0)
            descriptors[body.index] = descriptor;
        else
            (void)close(descriptor);
    }
}

skl_status descriptors_shift(comm *node, int step, const int *sent, int sent_count, int *received,
                             int received_count)
{
    assert(step > 0 && step < node->size);
    for (int i = 0; i < received_count; i++)
        received[i] = -1;
    introduction own, sender, receiver;
    memset(&own, 0, sizeof own); /* its padding is sent too */
    own.process = getpid();
    int listener = -1;
    skl_status status = start_listening(&own, &listener);
    comm_shift(node, node->size - step, &own, sizeof own, &receiver, sizeof receiver);
    if (status == SKL_OK && receiver.listens)
        status = send_all(&receiver, sent, sent_count);

    /* A rank sends this after its descriptors. So once it has arrived, they are waiting in the
     * socket or will never come, and nothing below needs to block. */
    comm_shift(node, step, &own, sizeof own, &sender, sizeof sender);
    for (int tries = 0; own.listens && tries <= BACKLOG; tries++) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            break;
        if (is_from_rank(connection, &sender))
            receive_all(connection, own.password, received, received_count);
        (void)close(connection);
    }
    if (listener >= 0)
        (void)close(listener);
    return status;
}
