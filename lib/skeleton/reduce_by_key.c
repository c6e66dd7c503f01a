/* skl_reduce_by_key.
 *
 * Each device sorts its elements by key, and folds each run of equal keys (runs.h). With several
 * devices, a key may then still be on more than one. So samples of the remaining keys give each
 * device a range of keys, of about equal size. The partial results go to the device of their range,
 * where they arrive in the order of their senders, and the same sort and fold run again.
 *
 * The sorts are stable, so a key's elements are folded in order. All of a key's partial results go
 * to one device, so the samples affect only the balance, and never a result. */
#include <stdlib.h>
#include <string.h>

#include "exchange/all_gather.h"
#include "skeleton/array_exchange.h"
#include "skeleton/prepare.h"
#include "skeleton/runs.h"

enum { SAMPLES = 32, MAX_PAIR_VALUE = 16 /* bytes, for sort_pairs */ };

/* Keys and their values: an array of each on each of this rank's devices. */
typedef struct {
    device_array *keys, *values;
} keyed_arrays;

static keyed_arrays keyed_create(const skeleton_task *task)
{
    device_array *keys = arrays_create(task);
    return (keyed_arrays){keys, arrays_create(task)};
}

static void keyed_release(const skeleton_task *task, keyed_arrays released)
{
    arrays_release(task, released.keys);
    arrays_release(task, released.values);
}

/* ---- On one device ---- */

/* Makes a device's arrays in `out`: each distinct one of the sorted keys, and the fold of its
 * values. `order` is as in runs_fold. */
static skl_status fold_sorted(device_task here, device_array keys, kernel_inputs input,
                              device_array order, keyed_arrays out)
{
    runs equal = {0};
    device_array *starts = &equal.levels[0].starts, *values = &out.values[here.local];
    equal.levels[0].length = keys.count;
    RETURN_IF_ERROR(
        array_find_run_starts(here, keys, index_type_for(here.task->context, keys.count), starts));
    uint64_t count = starts->count - 1;
    skl_status status =
        array_create_taken(here, array_as_input(&keys), array_slice(*starts, (range){0, count}),
                           keys.type, &out.keys[here.local]);
    if (status == SKL_OK)
        status = array_create(here.on, here.task->x->store.type, count, values);
    if (status == SKL_OK)
        status =
            runs_fold(here, &equal, input, order, (slot_places){{0, count, 0}, values->at, {0}});
    runs_release(here.on, &equal);
    return status;
}

/* Sorts and folds one device's pairs. If `values` has no buffer, it stands for the task's input,
 * which is a view. Small stored values are sorted along with their keys. Of any others only the
 * positions are sorted, and the fold reads the values through those. */
static skl_status fold_keys(device_task here, device_array keys, device_array values,
                            keyed_arrays out)
{
    if (keys.count == 0)
        return SKL_OK;
    bool is_stored = values.at.in.memory, moves = is_stored && values.type->size <= MAX_PAIR_VALUE;
    device_array positions =
        positions_up_to(index_type_for(here.task->context, keys.count), keys.count);
    device_array sorted_keys, sorted;
    RETURN_IF_ERROR(array_sort_pairs(here, keys, moves ? values : positions, UINT64_MAX,
                                     &sorted_keys, &sorted));
    kernel_inputs input = moves       ? array_as_input(&sorted)
                          : is_stored ? array_as_input(&values)
                                      : (kernel_inputs){.x = here.task->x};
    skl_status status =
        fold_sorted(here, sorted_keys, input, moves ? (device_array){0} : sorted, out);
    array_release(here.on, &sorted_keys);
    array_release(here.on, &sorted);
    return status;
}

/* A device's part of an operand. For a view, it has no buffer. */
static device_array working_part(const skeleton_task *task, const skl_vector *vector, int local)
{
    device_array part = {vector->store.type, .count = range_count(task_part(task, local))};
    if (!vector->is_view)
        part.at = task_place(task, task_operand(task, vector, BY_INDEX)->store, local);
    return part;
}

/* ---- Between devices ---- */

/* A sample. Its key is widened, with sign_flip applied. Its weight is the number of keys on its
 * device, to which the number that it stands for is proportional. */
typedef struct {
    uint64_t key;
    double weight;
} weighted_key;

typedef struct {
    uint64_t count;
    uint64_t keys[SAMPLES];
} key_samples;

/* Evenly spaced, at an offset that grows with the device's number. Devices whose keys are alike
 * then sample different ones. */
static skl_status sample_keys(device_task here, device_array keys, key_samples *found)
{
    const skl_context *context = here.task->context;
    const element_type *wide = type_find(context, "ulong");
    double offset = (context->first_device + here.local + 0.5) / context->device_count;
    found->count = keys.count;
    if (keys.count == 0)
        return SKL_OK;
    for (int i = 0; i < SAMPLES; i++)
        found->keys[i] =
            min_of((uint64_t)((i + offset) / SAMPLES * (double)keys.count), keys.count - 1);
    device_array positions, samples = {0};
    RETURN_IF_ERROR(array_create(here.on, wide, SAMPLES, &positions));
    skl_status status = buffer_write(here.on, positions.at.in, 0, sizeof found->keys, found->keys);
    if (status == SKL_OK)
        status = array_create_taken(here, array_as_input(&keys), positions, wide, &samples);
    if (status == SKL_OK)
        status = array_read(here.on, samples, found->keys);
    array_release(here.on, &positions);
    array_release(here.on, &samples);
    for (int i = 0; i < SAMPLES; i++)
        found->keys[i] ^= sign_flip(keys.type);
    return status;
}

static int by_key(const void *left, const void *right)
{
    uint64_t a = ((const weighted_key *)left)->key, b = ((const weighted_key *)right)->key;
    return (a > b) - (a < b);
}

/* Chooses splitters that divide the samples' total weight evenly. A device gets the keys from the
 * splitter before it to just below its own. Every rank finds the same ones. */
static skl_status choose_splitters(const key_samples *all, size_t devices, uint64_t *splitters)
{
    weighted_key *sorted;
    size_t count = devices * SAMPLES, next = 0;
    double total = 0, passed = 0;
    RETURN_IF_ERROR(ALLOCATE(sorted, count));
    for (size_t i = 0; i < count; i++) {
        const key_samples *of_device = &all[i / SAMPLES];
        sorted[i] = (weighted_key){of_device->keys[i % SAMPLES], (double)of_device->count};
        total += sorted[i].weight;
    }
    qsort(sorted, count, sizeof *sorted, by_key);
    for (size_t number = 0; number + 1 < devices; number++) {
        while (next + 1 < count && passed < total * (double)(number + 1) / (double)devices)
            passed += sorted[next++].weight;
        splitters[number] = sorted[next].key;
    }
    free(sorted);
    return SKL_OK;
}

static skl_status measure_pieces(device_task here, device_array keys, const uint64_t *splitters,
                                 uint64_t *lengths)
{
    size_t last = (size_t)here.task->context->device_count - 1;
    memcpy(lengths, splitters, last * sizeof *lengths);
    RETURN_IF_ERROR(array_count_below(here, keys, lengths, last));
    lengths[last] = keys.count;
    for (size_t number = last; number > 0; number--)
        lengths[number] -= lengths[number - 1];
    return SKL_OK;
}

/* Collective. Chooses the ranges of keys, and exchanges the lengths of the pieces that they cut
 * each device's sorted keys into. False if a rank has failed. */
static bool route_keys(const skeleton_task *task, const device_array *keys, route *pieces)
{
    api_call *call = task->call;
    size_t devices = (size_t)task->context->device_count;
    all_gather samples = {.call = call, .size = sizeof(key_samples)};
    key_samples *own = all_gather_begin(&samples);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call, sample_keys(task_on_device(task, d), keys[d], &own[d]));
    key_samples *all = all_gather_end(&samples);
    if (!all)
        return false;
    uint64_t *splitters = NULL;
    route_begin(pieces);
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(splitters, devices));
    if (call->status == SKL_OK)
        call_record_local(call, choose_splitters(all, devices, splitters));
    FOR_EACH_DEVICE (d, task)
        call_record_local(call, measure_pieces(task_on_device(task, d), keys[d], splitters,
                                               route_leaving(pieces, d)));
    free(splitters);
    free(all);
    return route_exchange_lengths(pieces);
}

/* Replaces the devices' partial results by whole ones. False if a rank has failed before that. */
static bool fold_across(const skeleton_task *task, const element_type *key_type,
                        keyed_arrays *folded)
{
    route pieces = {.call = task->call};
    bool is_routed = route_keys(task, folded->keys, &pieces);
    if (is_routed) {
        keyed_arrays arrived = keyed_create(task);
        arrays_send(task, &pieces, key_type, folded->keys, arrived.keys);
        arrays_send(task, &pieces, task->x->store.type, folded->values, arrived.values);
        keyed_release(task, *folded);
        *folded = keyed_create(task);
        FOR_EACH_DEVICE (d, task)
            call_record_local(task->call, fold_keys(task_on_device(task, d), arrived.keys[d],
                                                    arrived.values[d], *folded));
        keyed_release(task, arrived);
    }
    route_free(&pieces);
    return is_routed;
}

/* ---- The call ---- */

/* Collective. Makes the cuts of the results from each device's number of keys. If a rank has
 * failed, it returns false and leaves the cuts as they are. */
static bool gather_cuts(const skeleton_task *task, const device_array *keys, struct cuts *cuts)
{
    all_gather lengths = {.call = task->call, .size = sizeof(uint64_t)};
    uint64_t *own = all_gather_begin(&lengths);
    FOR_EACH_DEVICE (d, task)
        own[d] = keys[d].count;
    uint64_t *all = all_gather_end(&lengths);
    bool is_gathered = all != NULL;
    if (!task->call->stopped && is_gathered)
        RETRY_WITH_RESERVE(task->call, cuts_from_counts(task->context->device_count, all, cuts));
    free(all);
    return is_gathered;
}

/* If a rank has failed and the call goes on, the new vectors are empty. */
static void reduce_by_key(const skeleton_task *task, const skl_vector *keys, skl_vector **distinct,
                          skl_vector **out)
{
    api_call *call = task->call;
    keyed_arrays folded = keyed_create(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call, fold_keys(task_on_device(task, d), working_part(task, keys, d),
                                          working_part(task, task->x, d), folded));
    struct cuts cuts = cuts_even(task->context->device_count, 0);
    bool is_gathered = (cuts.parts == 1 || fold_across(task, keys->store.type, &folded)) &&
                       gather_cuts(task, folded.keys, &cuts);
    *distinct = vector_create(call, keys->store.type, cuts.length, &cuts, false);
    *out = vector_create(call, task->x->store.type, cuts.length, &cuts, false);
    if (is_gathered && !call->stopped) {
        arrays_give_to_vector(task, folded.keys, *distinct);
        arrays_give_to_vector(task, folded.values, *out);
    }
    cuts_release(&cuts);
    keyed_release(task, folded);
}

static skl_status check_keys(const skl_vector *keys, const skl_vector *x)
{
    RETURN_IF_ERROR(check_integers(keys, "the keys"));
    if (keys->store.length != x->store.length)
        return FAIL(SKL_ERR_ARGUMENT, "there are %" PRIu64 " keys for %" PRIu64 " elements",
                    keys->store.length, x->store.length);
    return SKL_OK;
}

skl_status skl_reduce_by_key(skl_function *op, skl_vector *keys, skl_vector *x, const skl_arg *args,
                             skl_vector **distinct, skl_vector **out)
{
    api_call call = skeleton_open_call("skl_reduce_by_key", NULL, op, keys, x, args, NULL, "");
    skeleton_task task;
    task_begin(&task, &call);
    vector_require(&call, keys, TO_COMPUTE, "the vector of keys");
    task_set_input(&task, x);
    if (!call.stopped)
        call_record_shared(&call, check_keys(keys, x));
    task_set_operator(&task, op, x ? x->store.type : NULL, args);
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(distinct, "the place for the distinct keys"));
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(out, "the place for the output"));
    skl_vector *stored = view_store(&call, keys, "the vector of keys");
    skl_vector *found = NULL, *folded = NULL;
    task_add_input(&task, stored);
    task_prepare(&task);
    if (!call.stopped)
        reduce_by_key(&task, stored, &found, &folded);
    task_finish(&task);
    vector_release(stored);
    skl_status status = vector_hand_over(&call, folded, out);
    if (status != SKL_OK)
        vector_release(found);
    else if (distinct)
        *distinct = found;
    return status;
}
