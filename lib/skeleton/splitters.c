/* Finds where each device's sorted items must be split, without moving any of them.
 *
 * Each boundary between two parts of the output, a cut, has a splitter: the key that will stand
 * first after it. That is the largest key with no more items below it, on all devices together,
 * than the cut's position. It is found a byte at a time, from the top. For each of the 255 values
 * above 0 that the next byte could have, every device counts its items below that key by bisection,
 * and one collective adds the counts up. A byte that is the same in all keys needs no search.
 *
 * Items below a splitter go before its cut. Those equal to it go before the cut for as long as
 * there is room, in the order of their devices, which keeps the sort stable.
 *
 * Nothing here asserts that the counts fit together: a rank that fails on the way counts 0 from
 * then on, and must still take part in every collective. */
#include "skeleton/splitters.h"

#include <stdlib.h>
#include <string.h>

#include "exchange/all_gather.h"

enum { DIGIT_BITS = 8, DIGIT_MASK = 255, PROBES = 255 };

/* The arrays have an entry for each inner cut, unless they say otherwise. */
typedef struct {
    const radix_sort *plan;
    const skeleton_task *task;
    const buffer *sorted;
    size_t cuts;
    uint64_t *splitters;
    uint64_t *below;        /* the items of all devices that are below the splitter */
    uint64_t *equal_before; /* those equal to it on earlier devices */
    uint64_t *equal;        /* those equal to it on each of this rank's devices, a row for each */
    uint64_t *probes;       /* PROBES for each cut: candidate keys, and then a device's counts */
    uint64_t *sums;         /* PROBES for each cut: the counts of all devices */
} search;

/* Replaces each key by the number of a device's items below it, or not above it. */
static void count_items(const search *job, int local, bool with_equal, uint64_t *keys, size_t count)
{
    const skeleton_task *task = job->task;
    if (task->call->status == SKL_OK)
        call_record_local(task->call,
                          sort_items_count_before(job->plan, local, (place){job->sorted[local], 0},
                                                  range_count(task_part(task, local)), with_equal,
                                                  keys, count));
    if (task->call->status != SKL_OK)
        memset(keys, 0, count * sizeof *keys);
}

static uint64_t position_of(const search *job, size_t cut)
{
    return cuts_start(job->task->cuts, (int)cut + 1);
}

/* Collective. Adds to each splitter its byte at bit `shift`: the largest that leaves no more items
 * below the splitter than the cut's position. */
static void find_digit(const search *job, int shift)
{
    skl_context *context = job->task->context;
    size_t count = job->cuts * PROBES;
    memset(job->sums, 0, count * sizeof *job->sums);
    for (int d = 0; d < context->local_count; d++) {
        for (size_t i = 0; i < count; i++)
            job->probes[i] = job->splitters[i / PROBES] | (uint64_t)(i % PROBES + 1) << shift;
        count_items(job, d, false, job->probes, count);
        for (size_t i = 0; i < count; i++)
            job->sums[i] += job->probes[i];
    }
    comm_sum(&context->comm, job->sums, (int)count);
    for (size_t cut = 0; cut < job->cuts; cut++) {
        const uint64_t *below_probe = job->sums + cut * PROBES;
        uint64_t digit = 0;
        while (digit < PROBES && below_probe[digit] <= position_of(job, cut))
            job->below[cut] = below_probe[digit++];
        job->splitters[cut] |= digit << shift;
    }
}

/* Filling in a byte that all keys share moves a splitter past no key, so `below` stays right. */
static void find_splitters(const search *job, key_bits all)
{
    for (int shift = DIGIT_BITS * ((int)job->plan->key_size - 1); shift >= 0; shift -= DIGIT_BITS) {
        uint64_t digit = (uint64_t)DIGIT_MASK << shift;
        if (key_bits_varying(all) & digit)
            find_digit(job, shift);
        else
            for (size_t cut = 0; cut < job->cuts; cut++)
                job->splitters[cut] |= all.ones & digit;
    }
}

/* A device's row of the result: 0, a start for each inner cut, and the number of its items. */
static uint64_t *row_of(const search *job, uint64_t *starts, int local)
{
    return starts + (size_t)local * (job->cuts + 2);
}

/* Collective. Sets each inner start to the number of the device's items below the splitter. It also
 * counts those equal to it, on each device and on all earlier ranks. */
static void count_around_splitters(const search *job, uint64_t *starts)
{
    skl_context *context = job->task->context;
    size_t bytes = job->cuts * sizeof *starts;
    for (int d = 0; d < context->local_count; d++) {
        uint64_t *lower = memcpy(row_of(job, starts, d) + 1, job->splitters, bytes);
        uint64_t *equal = memcpy(job->equal + (size_t)d * job->cuts, job->splitters, bytes);
        count_items(job, d, false, lower, job->cuts);
        count_items(job, d, true, equal, job->cuts);
        for (size_t cut = 0; cut < job->cuts; cut++) {
            equal[cut] -= min_of(lower[cut], equal[cut]);
            job->equal_before[cut] += equal[cut];
        }
    }
    comm_sum_before(&context->comm, job->equal_before, (int)job->cuts);
}

/* Moves each start past as many of the device's equal items as there is room for before the cut,
 * once the items below the splitter and the equal ones of earlier devices have their places. */
static void share_equal_items(const search *job, uint64_t *starts)
{
    for (int d = 0; d < job->task->context->local_count; d++) {
        uint64_t *row = row_of(job, starts, d);
        const uint64_t *equal = job->equal + (size_t)d * job->cuts;
        for (size_t cut = 0; cut < job->cuts; cut++) {
            uint64_t room = position_of(job, cut) - job->below[cut];
            room -= min_of(room, job->equal_before[cut]);
            /* Only a failure could make the starts fall. */
            row[cut + 1] = max_of(row[cut], row[cut + 1] + min_of(equal[cut], room));
            job->equal_before[cut] += equal[cut];
        }
        row[job->cuts + 1] = range_count(task_part(job->task, d));
    }
}

/* Collective. Joins the key bits of all devices into `all`. False if any rank has failed. */
static bool gather_key_bits(const skeleton_task *task, const key_bits *seen, key_bits *all)
{
    all_gather bits = {.call = task->call, .size = sizeof *seen};
    void *own = all_gather_begin(&bits);
    if (own)
        memcpy(own, seen, (size_t)task->context->local_count * sizeof *seen);
    key_bits *each = all_gather_end(&bits);
    bool is_gathered = each != NULL;
    for (int number = 0; is_gathered && number < task->context->device_count; number++)
        *all = (key_bits){all->ones | each[number].ones, all->zeros | each[number].zeros};
    free(each);
    return is_gathered;
}

uint64_t *splitters_find(const radix_sort *plan, const buffer *sorted, const key_bits *seen)
{
    const skeleton_task *task = plan->task;
    size_t cuts = (size_t)task->context->device_count - 1;
    size_t locals = (size_t)task->context->local_count, start_count = locals * (cuts + 2);
    /* One allocation holds the result, and after it the arrays of the search. call_allocate also
     * wants an estimate of its size that is the same on all ranks. */
    size_t search_count = (3 + locals + 2 * (size_t)PROBES) * cuts;
    size_t estimate = (2 * (size_t)PROBES + 2 * cuts_longest(&task->context->ranks)) * cuts;
    uint64_t *starts = call_allocate(task->call, (start_count + search_count) * sizeof *starts,
                                     estimate * sizeof *starts);
    key_bits all = {0};
    if (!gather_key_bits(task, seen, &all) || !starts) {
        free(starts);
        return NULL;
    }
    search job = {.plan = plan, .task = task, .sorted = sorted, .cuts = cuts};
    job.splitters = starts + start_count;
    job.below = job.splitters + cuts;
    job.equal_before = job.below + cuts;
    job.equal = job.equal_before + cuts;
    job.probes = job.equal + locals * cuts;
    job.sums = job.probes + PROBES * cuts;
    find_splitters(&job, all);
    count_around_splitters(&job, starts);
    share_equal_items(&job, starts);
    return starts;
}
