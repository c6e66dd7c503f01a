/* Each kind of transport is tried in turn, for the pairs that have no better one:
 *
 *  1. Every device exports an outbox.
 *  2. The descriptors go round the node, and every device opens the others' outboxes.
 *  3. Every device writes a pattern to its outbox and reads the others', twice. The second pattern
 *     shows that a reader does not keep what it saw the first time.
 *  4. The two ends of each pair tell each other how they fared. The pair takes the transport only
 *     if it worked both ways, so that both ends decide alike.
 *
 * Whatever goes wrong is noted as the pair's problem, and the rank goes on through all the steps.
 */
#include "transport/connect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "comm/descriptors.h"
#include "transport/proof.h"

enum { PROBLEM_CAPACITY = 184, PATTERNS = 2 };

/* How one end of a pair has fared. The text is empty if the cause lies at the other end. */
typedef struct {
    bool failed;
    char text[PROBLEM_CAPACITY];
} problem;

/* What the node's devices know of each other. */
typedef struct {
    arena_kind memory;
    unsigned char uuid[UUID_BYTES];
    int descriptor; /* of its outbox, in this process; -1 for none */
} near_device;

typedef struct {
    transport *of;
    comm *node;
    transport_kind kind;
    int *member_starts;   /* where each member's devices start among the node's, and their end */
    near_device *near;    /* for each device of the node */
    int *descriptors;     /* room for two members' */
    problem *ours, *told; /* for each device of the node, and then each of this rank's */
} attempt;

static range member_devices(const attempt *trying, int member)
{
    return (range){(uint64_t)trying->member_starts[member],
                   (uint64_t)trying->member_starts[member + 1]};
}

static int own_index(const attempt *trying, int local)
{
    return trying->member_starts[trying->node->rank] + local;
}

static problem *problem_of(const attempt *trying, int local, int near)
{
    return &trying->ours[near * trying->of->local_count + local];
}

/* Whether the pair still needs a transport, and this one has not failed for it. */
static bool is_trying(const attempt *trying, int local, int near)
{
    return near != own_index(trying, local) &&
           trying->of->ports[local].links[near].kind == trying->kind &&
           !problem_of(trying, local, near)->failed;
}

static void note(const attempt *trying, int local, int near, skl_status status)
{
    problem *noted = problem_of(trying, local, near);
    if (status == SKL_OK || noted->failed)
        return;
    noted->failed = true;
    (void)snprintf(noted->text, sizeof noted->text, "%.*s", PROBLEM_CAPACITY - 1, message_buffer());
}

static void note_for_device(const attempt *trying, int local, skl_status status)
{
    for (int near = 0; near < trying->of->near_count; near++)
        note(trying, local, near, status);
}

static size_t outbox_bytes(const attempt *trying)
{
    return SLOTS * trying->of->slot_bytes[trying->kind];
}

static arena *outbox_of(const attempt *trying, int local, int near)
{
    return transport_outbox(trying->of, trying->kind, local, trying->of->near_numbers[near]);
}

/* ---- Steps 1 and 2 ---- */

static skl_status open_outbox(const attempt *trying, int local, int near)
{
    device *on = &trying->of->devices[local];
    const near_device *other = &trying->near[near];
    arena *outbox = outbox_of(trying, local, near);
    if (other->descriptor < 0)
        return FAIL(SKL_ERR_DEVICE, "%s", "");
    if (trying->kind == TRANSPORT_HOST) /* one mapping serves all of this rank's devices */
        return outbox->is_mapped
                   ? SKL_OK
                   : arena_open_on_host(other->descriptor, outbox_bytes(trying), outbox);
    if (other->memory != arena_kind_of(on))
        return FAIL(SKL_ERR_DEVICE, "the devices have different kinds of memory");
    if (other->memory == ARENA_OF_NVIDIA) {
        RETURN_IF_ERROR(cuda_check_access(on, other->uuid));
        trying->of->shares_gpu |= near != own_index(trying, local) &&
                                  memcmp(other->uuid, on->identity.uuid, UUID_BYTES) == 0;
    }
    return arena_open_on_device(on, other->descriptor, outbox_bytes(trying), outbox);
}

static void export_outboxes(const attempt *trying)
{
    for (int d = 0; d < trying->of->local_count; d++) {
        device *on = &trying->of->devices[d];
        near_device *own = &trying->near[own_index(trying, d)];
        *own = (near_device){.memory = arena_kind_of(on), .descriptor = -1};
        memcpy(own->uuid, on->identity.uuid, UUID_BYTES);
        skl_status status = trying->kind == TRANSPORT_PEER
                                ? arena_export_device(on, outbox_bytes(trying), &own->descriptor)
                                : arena_export_host(outbox_bytes(trying), &own->descriptor);
        if (status == SKL_OK)
            status = open_outbox(trying, d, own_index(trying, d));
        note_for_device(trying, d, status);
    }
}

static void open_member(const attempt *trying, int member)
{
    range theirs = member_devices(trying, member);
    for (int near = (int)theirs.first; near < (int)theirs.end; near++)
        for (int d = 0; d < trying->of->local_count; d++)
            if (is_trying(trying, d, near))
                note(trying, d, near, open_outbox(trying, d, near));
}

static void close_descriptors(const attempt *trying, int member)
{
    range theirs = member_devices(trying, member);
    for (uint64_t near = theirs.first; near < theirs.end; near++)
        if (trying->near[near].descriptor >= 0)
            (void)close(trying->near[near].descriptor);
}

/* Gives this rank's descriptors to one member, and opens those of another. */
static void pass_outboxes(const attempt *trying, int step)
{
    comm *node = trying->node;
    int count = trying->of->local_count, sender = comm_rank_before(node, step);
    range from = member_devices(trying, sender);
    range to = member_devices(trying, comm_rank_after(node, step));
    near_device *own = &trying->near[own_index(trying, 0)], *theirs = &trying->near[from.first];
    comm_shift(node, step, own, (size_t)count * sizeof *own, theirs,
               range_count(from) * sizeof *own);

    int *sent = trying->descriptors, *received = sent + count;
    for (int d = 0; d < count; d++)
        sent[d] = own[d].descriptor;
    skl_status status =
        descriptors_shift(node, step, sent, count, received, (int)range_count(from));
    for (uint64_t near = to.first; near < to.end; near++)
        for (int d = 0; d < count; d++)
            note(trying, d, (int)near, status);
    for (uint64_t i = 0; i < range_count(from); i++)
        theirs[i].descriptor = received[i];
    open_member(trying, sender);
    close_descriptors(trying, sender);
}

/* ---- Step 3 ---- */

static bool has_partner(const attempt *trying, int local)
{
    for (int near = 0; near < trying->of->near_count; near++)
        if (is_trying(trying, local, near))
            return true;
    return false;
}

static void prove(const attempt *trying, int pattern)
{
    const transport *of = trying->of;
    for (int d = 0; d < of->local_count; d++)
        if (has_partner(trying, d))
            note_for_device(trying, d,
                            proof_write(&of->devices[d], outbox_of(trying, d, own_index(trying, d)),
                                        outbox_bytes(trying), of->first_device + d, pattern));
    comm_barrier(trying->node);
    for (int d = 0; d < of->local_count; d++)
        for (int near = 0; near < of->near_count; near++)
            if (is_trying(trying, d, near))
                note(trying, d, near,
                     proof_read(&of->devices[d], outbox_of(trying, d, near), outbox_bytes(trying),
                                of->near_numbers[near], pattern));
    comm_barrier(trying->node);
}

/* ---- Step 4 ---- */

static void fall_back(device_link *link, transport_kind kind, const char *why)
{
    size_t length = strlen(link->reason);
    (void)snprintf(link->reason + length, sizeof link->reason - length, "%sno %s: %s",
                   length > 0 ? "; " : "", transport_name(kind), why);
    link->kind = kind + 1;
}

static void decide_link(const attempt *trying, int local, int near, const problem *theirs)
{
    device_link *link = &trying->of->ports[local].links[near];
    const problem *ours = problem_of(trying, local, near);
    if (near == own_index(trying, local) || link->kind != trying->kind ||
        !(ours->failed || theirs->failed))
        return;
    /* A reader that finds no pattern only echoes what went wrong at the writer. */
    bool only_echoes = !*ours->text || strcmp(ours->text, PROOF_MISMATCH) == 0;
    const char *why = only_echoes && *theirs->text ? theirs->text : ours->text;
    fall_back(link, trying->kind, *why ? why : "the other rank's memory did not arrive");
    monitor_log(trying->node->monitor, "between devices %d and %d, %s",
                trying->of->first_device + local, trying->of->near_numbers[near], link->reason);
}

/* Tells one member how this rank fared with its devices, and hears the same from another. */
static void decide_with(const attempt *trying, int step)
{
    comm *node = trying->node;
    size_t count = (size_t)trying->of->local_count, size = count * sizeof(problem);
    range from = member_devices(trying, comm_rank_before(node, step));
    range to = member_devices(trying, comm_rank_after(node, step));
    comm_shift(node, step, problem_of(trying, 0, (int)to.first), range_count(to) * size,
               trying->told, range_count(from) * size);
    for (size_t d = 0; d < count; d++)
        for (uint64_t i = 0; i < range_count(from); i++)
            decide_link(trying, (int)d, (int)(from.first + i),
                        &trying->told[d * range_count(from) + i]);
}

static int count_links(const attempt *trying, int local, transport_kind kind)
{
    int count = 0;
    for (int near = 0; near < trying->of->near_count; near++)
        count +=
            near != own_index(trying, local) && trying->of->ports[local].links[near].kind == kind;
    return count;
}

/* A device's own outbox stays if anyone reads it, which is so if the device reads anyone's. */
static void close_unused_peer_outboxes(const attempt *trying)
{
    for (int d = 0; d < trying->of->local_count; d++) {
        device_drain(&trying->of->devices[d]);
        for (int near = 0; near < trying->of->near_count; near++) {
            device_link *link = &trying->of->ports[d].links[near];
            if (near == own_index(trying, d) ? count_links(trying, d, TRANSPORT_PEER) == 0
                                             : link->kind != TRANSPORT_PEER)
                arena_close(&link->peer_outbox);
        }
    }
}

/* ---- All steps ---- */

static void try_kind(const attempt *trying)
{
    comm *node = trying->node;
    uint64_t wanting = 0;
    for (int d = 0; d < trying->of->local_count; d++)
        wanting += (uint64_t)count_links(trying, d, trying->kind);
    comm_sum(node, &wanting, 1);
    if (wanting == 0)
        return;

    memset(trying->ours, 0,
           (size_t)trying->of->near_count * (size_t)trying->of->local_count * sizeof(problem));
    export_outboxes(trying);
    open_member(trying, node->rank);
    for (int step = 1; step < node->size; step++)
        pass_outboxes(trying, step);
    close_descriptors(trying, node->rank);
    for (int pattern = 0; pattern < PATTERNS; pattern++)
        prove(trying, pattern);
    for (int step = 0; step < node->size; step++)
        decide_with(trying, step);
    if (trying->kind == TRANSPORT_PEER)
        close_unused_peer_outboxes(trying);
}

static skl_status prepare(attempt *trying)
{
    const transport *of = trying->of;
    size_t near = (size_t)of->near_count, pairs = near * (size_t)of->local_count;
    RETURN_IF_ERROR(ALLOCATE(trying->member_starts, (size_t)trying->node->size + 1));
    RETURN_IF_ERROR(ALLOCATE(trying->near, near));
    RETURN_IF_ERROR(ALLOCATE(trying->descriptors, 2 * near));
    RETURN_IF_ERROR(ALLOCATE(trying->ours, pairs));
    RETURN_IF_ERROR(ALLOCATE(trying->told, pairs));
    for (int member = 0, start = 0; member < trying->node->size; member++) {
        int rank = cuts_owner(&of->ranks, (uint64_t)of->near_numbers[start]);
        start += (int)range_count(cuts_part(&of->ranks, rank));
        trying->member_starts[member + 1] = start;
    }
    return SKL_OK;
}

skl_status connect_node(transport *of, comm *node, transport_kind best)
{
    for (int d = 0; d < of->local_count && best != TRANSPORT_PEER; d++)
        for (int near = 0; near < of->near_count; near++) {
            device_link *link = &of->ports[d].links[near];
            link->kind = best;
            (void)snprintf(link->reason, sizeof link->reason, "the option transport is %s",
                           transport_name(best));
        }
    attempt trying = {.of = of, .node = node};
    skl_status status = comm_agree(of->group, prepare(&trying));
    for (trying.kind = best; status == SKL_OK && trying.kind < TRANSPORT_MPI; trying.kind++)
        try_kind(&trying);
    free(trying.member_starts);
    free(trying.near);
    free(trying.descriptors);
    free(trying.ours);
    free(trying.told);
    return status;
}
