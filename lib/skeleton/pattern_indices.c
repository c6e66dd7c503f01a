/* Makes a pattern from indices. Each device picks the indices outside its own part of the target,
 * sorts them, and keeps one of each: its ghosts. It sends each holder the offsets of its ghosts
 * there, and those are what the holder serves. Only counts reach the host. */
#include <stdlib.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"
#include "skeleton/pattern.h"

enum { POSITIONS_READ_AT_ONCE = 1024 };

static const kernel_template number_slots = PATTERN_KERNEL("number_slots");

typedef struct {
    device_work work;
    skl_pattern *pattern;
    list indices, positions; /* of the positions that point elsewhere, sorted by index */
    list ghosts;             /* the distinct ones of those indices */
} analysis;

/* Indices are widened to ulong, so that negative ones sort last, with those that are too large. */
static skl_status sort_foreign(analysis *job)
{
    device_work work = job->work;
    const skl_context *context = work.task->context;
    const element_type *wide = type_find(context, "ulong"), *index_type = job->pattern->index_type;
    kernel_body input = {.x = work.task->x};
    list positions = {0}, indices = {0};
    skl_status status =
        list_outside(work, input, range_count(task_part(work.task, work.local)),
                     cuts_part(&job->pattern->target, context->first_device + work.local),
                     index_type, &positions);
    if (status == SKL_OK)
        status = list_create_taken(work, input, positions, wide, &indices);
    if (status == SKL_OK)
        status = sort_lists(work, indices, positions, UINT64_MAX, &job->indices, &job->positions);
    list_release(work.on, &positions);
    list_release(work.on, &indices);
    return status;
}

/* The sorted indices from `first_bad` on are outside the target. Names the earliest of them. */
static skl_status describe_bad_index(const analysis *job, uint64_t first_bad)
{
    const skeleton_task *task = job->work.task;
    range bad = {first_bad, job->indices.count};
    uint64_t positions[POSITIONS_READ_AT_ONCE], earliest = UINT64_MAX, found = 0, index;
    for (uint64_t step = 0; step < divide_up(range_count(bad), COUNT_OF(positions)); step++) {
        range some = range_step(bad, COUNT_OF(positions), step);
        RETURN_IF_ERROR(list_read(job->work.on, list_slice(job->positions, some), positions));
        for (uint64_t k = 0; k < range_count(some); k++)
            if (positions[k] < earliest) {
                earliest = positions[k];
                found = some.first + k;
            }
    }
    RETURN_IF_ERROR(
        list_read(job->work.on, list_slice(job->indices, (range){found, found + 1}), &index));
    bool is_negative = index & sign_flip(task->x->store.type);
    return FAIL(SKL_ERR_ARGUMENT,
                "the index at position %" PRIu64 " is %s%" PRIu64 ", but the target has %" PRIu64
                " elements",
                task_part(task, job->work.local).first + earliest, is_negative ? "-" : "",
                is_negative ? -index : index, job->pattern->target.length);
}

static skl_status find_ghosts(analysis *job)
{
    RETURN_IF_ERROR(sort_foreign(job));
    uint64_t good = job->pattern->target.length;
    RETURN_IF_ERROR(list_count_below(job->work, job->indices, &good, 1));
    if (good < job->indices.count)
        return describe_bad_index(job, good);
    if (job->indices.count == 0)
        return SKL_OK;
    list starts;
    RETURN_IF_ERROR(list_run_starts(job->work, job->indices, job->pattern->index_type, &starts));
    skl_status status = list_create_taken(job->work, list_body(&job->indices),
                                          list_slice(starts, (range){0, starts.count - 1}),
                                          job->indices.type, &job->ghosts);
    list_release(job->work.on, &starts);
    return status;
}

/* Counts the ghosts that each device holds, and makes the list of their offsets there. */
static skl_status list_requests(const analysis *job, uint64_t *lengths, list *requests)
{
    const struct cuts *target = &job->pattern->target;
    for (int holder = 0; holder < target->parts; holder++)
        lengths[holder] = cuts_start(target, holder + 1);
    RETURN_IF_ERROR(list_count_below(job->work, job->ghosts, lengths, (size_t)target->parts));
    RETURN_IF_ERROR(
        list_create(job->work.on, job->pattern->index_type, job->ghosts.count, requests));
    for (int holder = target->parts - 1; holder >= 0; holder--) {
        range piece = {holder > 0 ? lengths[holder - 1] : 0, lengths[holder]};
        lengths[holder] = range_count(piece);
        RETURN_IF_ERROR(pattern_clip(job->work, job->pattern, list_slice(job->ghosts, piece), 0,
                                     cuts_part(target, holder), list_slice(*requests, piece)));
    }
    return SKL_OK;
}

static skl_status list_slots(const analysis *job, uint64_t below)
{
    device_work work = job->work;
    const skl_pattern *pattern = job->pattern;
    list *slots = &pattern->sides[work.local].slots;
    range own = cuts_part(&pattern->target, pattern->context->first_device + work.local);
    RETURN_IF_ERROR(list_create(work.on, pattern->index_type,
                                range_count(task_part(work.task, work.local)), slots));
    if (slots->count == 0)
        return SKL_OK;
    launch run;
    RETURN_IF_ERROR(
        pattern_start_kernel(work, pattern, &number_slots, (kernel_body){.x = work.task->x}, &run));
    launch_buffer(&run, job->ghosts.at.in);
    launch_ulong(&run, job->ghosts.count);
    launch_ulong(&run, below);
    launch_ulong(&run, own.first);
    launch_ulong(&run, range_count(own));
    launch_buffer(&run, slots->at.in);
    return launch_for_each(work, &run, slots->count);
}

static skl_status analyse(device_work work, skl_pattern *pattern, uint64_t *lengths, list *requests)
{
    analysis job = {.work = work, .pattern = pattern};
    skl_status status = find_ghosts(&job);
    list_release(work.on, &job.indices);
    list_release(work.on, &job.positions);
    if (status == SKL_OK)
        status = list_requests(&job, lengths, requests);
    if (status == SKL_OK)
        status = list_slots(&job, route_sum(lengths, pattern->context->first_device + work.local));
    list_release(work.on, &job.ghosts);
    return status;
}

static void send_requests(const skeleton_task *task, skl_pattern *pattern, const route *pieces,
                          const list *requests)
{
    list *served = lists_create(task);
    FOR_EACH_DEVICE (d, task) {
        if (task->call->status == SKL_OK)
            call_record_local(
                task->call,
                list_create(&task->context->devices[d], pattern->index_type,
                            route_sum(route_arriving(pieces, d), task->context->device_count),
                            &pattern->sides[d].served));
        served[d] = pattern->sides[d].served;
    }
    lists_exchange(task->call, pattern->from_ghosts, pattern->index_type->size, requests, served);
    free(served);
}

static void build(const skeleton_task *task, skl_pattern *pattern)
{
    route pieces = {.call = task->call};
    route_begin(&pieces);
    list *requests = lists_create(task);
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(task->call, analyse(work_on(task, d), pattern,
                                                  route_leaving(&pieces, d), &requests[d]));
    pattern_connect(pattern, &pieces, BACKWARDS);
    if (pattern->from_ghosts)
        send_requests(task, pattern, &pieces, requests);
    lists_release(task, requests);
    route_free(&pieces);
}

skl_status skl_pattern_create(skl_vector *indices, skl_vector *target, skl_pattern **pattern)
{
    api_call opened =
        skeleton_open_call("skl_pattern_create", NULL, NULL, indices, target, NULL, NULL, "");
    skeleton_task task;
    pattern_begin_creation(&task, &opened, indices, "the vector of indices", target, "the target");
    if (opened.status == SKL_OK)
        call_record_local(&opened, REQUIRED(pattern, "the place for the pattern"));
    skl_pattern *made =
        opened.stopped ? NULL : pattern_create(&opened, task.cuts, vector_block_cuts(target));
    if (made)
        build(&task, made);
    task_finish(&task);
    return pattern_hand_over(&opened, made, pattern);
}
