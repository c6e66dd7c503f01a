/* skl_pattern_create, which makes a pattern (pattern_data.h) from a vector of indices.
 *
 * Each device selects the indices outside its own part of the target, sorts them, and keeps one of
 * each. Those are its ghosts. Since they are sorted, the ghosts of one owner are consecutive. The
 * device sends each owner their offsets in its part, and those become the owner's exports. Last, a
 * bisection among the ghosts gives each position its slot. Only counts ever reach the host. */
#include <stdlib.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"
#include "skeleton/array_exchange.h"
#include "skeleton/pattern_create.h"
#include "skeleton/prepare.h"

enum { POSITIONS_READ_AT_ONCE = 1024 };

static const kernel_template number_slots = {.name = "number_slots", .files = {PATTERN_FILES}};

typedef struct {
    device_task here;
    skl_pattern *pattern;
    device_array indices;   /* those outside the own part, sorted */
    device_array positions; /* where each of them stands in the source */
    device_array ghosts;    /* the distinct ones of those indices */
} analysis;

/* Indices are widened to ulong, so that negative ones sort last, with those that are too large. */
static skl_status sort_foreign(analysis *job)
{
    device_task here = job->here;
    const skl_context *context = here.task->context;
    const element_type *wide = type_find(context, "ulong"), *index_type = job->pattern->index_type;
    kernel_inputs input = {.x = here.task->x};
    device_array positions = {0}, indices = {0};
    skl_status status =
        array_find_outside(here, input, range_count(task_part(here.task, here.local)),
                           cuts_part(&job->pattern->target, context->first_device + here.local),
                           index_type, &positions);
    if (status == SKL_OK)
        status = array_create_taken(here, input, positions, wide, &indices);
    if (status == SKL_OK)
        status =
            array_sort_pairs(here, indices, positions, UINT64_MAX, &job->indices, &job->positions);
    array_release(here.on, &positions);
    array_release(here.on, &indices);
    return status;
}

/* The sorted indices from `first_bad` on are outside the target. It fails with a message about the
 * one whose position comes first. */
static skl_status describe_bad_index(const analysis *job, uint64_t first_bad)
{
    const skeleton_task *task = job->here.task;
    range bad = {first_bad, job->indices.count};
    uint64_t positions[POSITIONS_READ_AT_ONCE], earliest = UINT64_MAX, found = 0, index;
    for (uint64_t step = 0; step < divide_up(range_count(bad), COUNT_OF(positions)); step++) {
        range some = range_step(bad, COUNT_OF(positions), step);
        RETURN_IF_ERROR(array_read(job->here.on, array_slice(job->positions, some), positions));
        for (uint64_t k = 0; k < range_count(some); k++)
            if (positions[k] < earliest) {
                earliest = positions[k];
                found = some.first + k;
            }
    }
    RETURN_IF_ERROR(
        array_read(job->here.on, array_slice(job->indices, (range){found, found + 1}), &index));
    bool is_negative = index & sign_flip(task->x->store.type);
    return FAIL(SKL_ERR_ARGUMENT,
                "the index at position %" PRIu64 " is %s%" PRIu64 ", but the target has %" PRIu64
                " elements",
                task_part(task, job->here.local).first + earliest, is_negative ? "-" : "",
                is_negative ? -index : index, job->pattern->target.length);
}

static skl_status find_ghosts(analysis *job)
{
    RETURN_IF_ERROR(sort_foreign(job));
    uint64_t good = job->pattern->target.length;
    RETURN_IF_ERROR(array_count_below(job->here, job->indices, &good, 1));
    if (good < job->indices.count)
        return describe_bad_index(job, good);
    if (job->indices.count == 0)
        return SKL_OK;
    device_array starts;
    RETURN_IF_ERROR(
        array_find_run_starts(job->here, job->indices, job->pattern->index_type, &starts));
    skl_status status = array_create_taken(job->here, array_as_input(&job->indices),
                                           array_slice(starts, (range){0, starts.count - 1}),
                                           job->indices.type, &job->ghosts);
    array_release(job->here.on, &starts);
    return status;
}

/* Counts the ghosts that each device owns into `lengths`, and makes the array of their offsets in
 * their owners' parts. On the way, `lengths` has the ends of those parts, and then the number of
 * ghosts before each end. The loop goes backwards to turn those into differences in place. */
static skl_status list_requests(const analysis *job, uint64_t *lengths, device_array *requests)
{
    const struct cuts *target = &job->pattern->target;
    for (int owner = 0; owner < target->parts; owner++)
        lengths[owner] = cuts_start(target, owner + 1);
    RETURN_IF_ERROR(array_count_below(job->here, job->ghosts, lengths, (size_t)target->parts));
    RETURN_IF_ERROR(
        array_create(job->here.on, job->pattern->index_type, job->ghosts.count, requests));
    for (int owner = target->parts - 1; owner >= 0; owner--) {
        range piece = {owner > 0 ? lengths[owner - 1] : 0, lengths[owner]};
        lengths[owner] = range_count(piece);
        RETURN_IF_ERROR(pattern_clip(job->here, job->pattern, array_slice(job->ghosts, piece), 0,
                                     cuts_part(target, owner), array_slice(*requests, piece)));
    }
    return SKL_OK;
}

static skl_status list_slots(const analysis *job, uint64_t below)
{
    device_task here = job->here;
    const skl_pattern *pattern = job->pattern;
    device_array *slots = &pattern->parts[here.local].slots;
    range own = cuts_part(&pattern->target, pattern->context->first_device + here.local);
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type,
                                 range_count(task_part(here.task, here.local)), slots));
    if (slots->count == 0)
        return SKL_OK;
    launch kernel;
    RETURN_IF_ERROR(pattern_start_kernel(here, pattern, &number_slots,
                                         (kernel_inputs){.x = here.task->x}, &kernel));
    launch_buffer(&kernel, job->ghosts.at.in);
    launch_ulong(&kernel, job->ghosts.count);
    launch_ulong(&kernel, below);
    launch_ulong(&kernel, own.first);
    launch_ulong(&kernel, range_count(own));
    launch_buffer(&kernel, slots->at.in);
    return launch_for_each(here.task, &kernel, slots->count);
}

static skl_status analyse(device_task here, skl_pattern *pattern, uint64_t *lengths,
                          device_array *requests)
{
    analysis job = {.here = here, .pattern = pattern};
    skl_status status = find_ghosts(&job);
    array_release(here.on, &job.indices);
    array_release(here.on, &job.positions);
    if (status == SKL_OK)
        status = list_requests(&job, lengths, requests);
    if (status == SKL_OK)
        status = list_slots(&job, route_sum(lengths, pattern->context->first_device + here.local));
    array_release(here.on, &job.ghosts);
    return status;
}

/* What arrives becomes each device's exports. The pattern owns those, so they are not released
 * here. */
static void send_requests(const skeleton_task *task, skl_pattern *pattern, const route *pieces,
                          const device_array *requests)
{
    device_array *exports = arrays_create(task);
    FOR_EACH_DEVICE (d, task) {
        call_record_local(task->call, array_create(&task->context->devices[d], pattern->index_type,
                                                   route_sum(route_arriving(pieces, d),
                                                             task->context->device_count),
                                                   &pattern->parts[d].exports));
        exports[d] = pattern->parts[d].exports;
    }
    arrays_exchange(task->call, pattern->from_ghosts, pattern->index_type->size, requests, exports);
    free(exports);
}

static void build(const skeleton_task *task, skl_pattern *pattern)
{
    route pieces = {.call = task->call};
    route_begin(&pieces);
    device_array *requests = arrays_create(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, analyse(task_on_device(task, d), pattern,
                                              route_leaving(&pieces, d), &requests[d]));
    pattern_connect(pattern, &pieces, BACKWARDS);
    if (pattern->from_ghosts)
        send_requests(task, pattern, &pieces, requests);
    arrays_release(task, requests);
    route_free(&pieces);
}

skl_status skl_pattern_create(skl_vector *indices, skl_vector *target, skl_pattern **pattern)
{
    api_call call =
        skeleton_open_call("skl_pattern_create", NULL, NULL, indices, target, NULL, NULL, "");
    skeleton_task task;
    pattern_begin_creation(&task, &call, indices, "the vector of indices", target, "the target");
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(pattern, "the place for the pattern"));
    skl_pattern *made =
        call.stopped ? NULL : pattern_create(&call, task.cuts, vector_block_cuts(target));
    if (made)
        build(&task, made);
    task_finish(&task);
    return pattern_hand_over(&call, made, pattern);
}
