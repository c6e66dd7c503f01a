/* Brings each device the halos that its windows read, and overlaps that with computing.
 *
 * A device's interior is the range of its cells whose windows read only its own part of the input.
 * It computes those while the halos travel, and then the cells before and after them, its borders.
 * Halos arrive in buffers of their own, so a vector needs no spare room around its parts.
 *
 * All vectors under a call's windows are brought into the same cuts. They share the axes too, and
 * so have the same halos. One plan thus serves them all, and one message to a neighbour carries the
 * elements of every vector. */
#include "skeleton/stencil_windows.h"

#include <assert.h>
#include <stdlib.h>

#include "exchange/exchange.h"
#include "layout/fetch.h"
#include "skeleton/buffers.h"
#include "skeleton/stencil_kernels.h"
#include "vector/redistribute.h"

/* ---- The vectors ---- */

static void add_vector(stencil *job, const skl_vector *vector)
{
    if (!stencil_find(job, vector))
        job->vectors[job->vector_count++] =
            (window_vector){job, vector, .store = task_operand(job->task, vector, AS_OWN)->store};
}

/* A stencil reads its vectors in the working cuts. A resampling takes the cuts of the first vector
 * that is not SKL_COPY, so that this one need not move. */
static const struct cuts *choose_input_cuts(const stencil *job)
{
    if (!job->resamples)
        return job->task->cuts;
    for (int i = 0; i < job->vector_count; i++)
        if (job->vectors[i].store->distribution != SKL_COPY)
            return &job->vectors[i].store->cuts;
    return &job->vectors[0].store->cuts;
}

static void match_input_cuts(const stencil *job, window_vector *used)
{
    api_call *call = job->task->call;
    if (storage_covers(used->store, job->input_cuts))
        return;
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, ALLOCATE(used->temporary, 1));
    if (!used->temporary)
        return;
    storage_clone(call, used->store, SKL_BLOCK, job->input_cuts, used->temporary);
    used->store = used->temporary;
    FOR_EACH_DEVICE (d, job->task)
        call_record_local(call, storage_to_device(used->store, d, stencil_input_part(job, d)));
}

/* ---- The halos ---- */

static void find_halo(const void *subject, int device, range ranges[HALO_RANGES])
{
    const stencil *job = subject;
    range held = cuts_part(job->input_cuts, device);
    if (job->resamples)
        scaled_halo_ranges(&job->shape, cuts_part(job->task->cuts, device), held, ranges);
    else
        halo_ranges(&job->shape.input, held, ranges);
}

static range find_interior(const stencil *job, int local)
{
    range cells = task_part(job->task, local);
    return job->resamples ? scaled_interior(&job->shape, cells, stencil_input_part(job, local))
                          : halo_of(&job->shape.input, cells).interior;
}

static skl_status make_plan(const void *subject, plan *made)
{
    const stencil *job = subject;
    return job->resamples ? plan_fetching(job->input_cuts, find_halo, job, made)
                          : plan_halos(job->input_cuts, &job->shape.input, made);
}

/* Stands for all that make_plan depends on, so that a repeated call finds its plan again. */
static digest plan_key(const stencil *job)
{
    const grid *input = &job->shape.input;
    digest key = digest_join(cuts_digest(job->input_cuts),
                             digest_bytes(input->axes, (size_t)input->dims * sizeof *input->axes));
    for (int axis = 0; job->resamples && axis < input->dims; axis++) {
        skl_scale scale = job->shape.scales[axis];
        const int64_t numbers[] = {(int64_t)scale.extent, scale.step, scale.offset, scale.repeat};
        key = digest_join(key, digest_bytes(numbers, sizeof numbers));
    }
    return job->resamples ? digest_join(key, cuts_digest(job->task->cuts)) : key;
}

static place start_of_part(const void *subject, int local)
{
    const window_vector *of = subject;
    return storage_place(of->store, local, stencil_input_part(of->job, local).first);
}

static place start_of_halo(const void *subject, int local)
{
    return (place){((const window_vector *)subject)->halos[local], 0};
}

static void create_halos(const stencil *job, window_vector *of)
{
    const skeleton_task *task = job->task;
    of->halos = buffers_create(task, 0);
    FOR_EACH_DEVICE (d, task) {
        range ranges[HALO_RANGES];
        find_halo(job, task->context->first_device + d, ranges);
        uint64_t length = 0;
        for (int i = 0; i < HALO_RANGES; i++)
            length += range_count(ranges[i]);
        call_record_local(task->call, buffer_create(&task->context->devices[d],
                                                    length * of->store->type->size, &of->halos[d]));
    }
}

static skl_status compute_borders(const stencil *job, int local)
{
    range cells = task_part(job->task, local), interior = find_interior(job, local);
    assert(cells.first <= interior.first && interior.first <= interior.end &&
           interior.end <= cells.end);
    range ranges[HALO_RANGES];
    find_halo(job, job->task->context->first_device + local, ranges);
    RETURN_IF_ERROR(stencil_compute(job, local, (range){cells.first, interior.first}, ranges));
    return stencil_compute(job, local, (range){interior.end, cells.end}, ranges);
}

static void compute_all(stencil *job)
{
    const skeleton_task *task = job->task;
    exchange_field fields[MAX_PARAMETERS];
    exchange halos = {.call = task->call,
                      .fields = fields,
                      .source = start_of_part,
                      .target = start_of_halo,
                      .overlaps = true};
    for (window_vector *of = job->vectors; of != job->vectors + job->vector_count; of++)
        if (of->store->distribution != SKL_COPY && task->context->device_count > 1) {
            create_halos(job, of);
            fields[halos.field_count++] = (exchange_field){of->store->type->size, of};
            halos.size += of->store->type->size;
        }
    if (halos.field_count == 0) {
        FOR_EACH_DEVICE (d, task)
            call_record_local(task->call, stencil_compute(job, d, task_part(task, d), NULL));
        return;
    }
    halos.kept = kept_plan_find(task->call, make_plan, job, plan_key(job));
    exchange_begin(&halos);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, stencil_compute(job, d, find_interior(job, d), NULL));
    exchange_end(&halos);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, compute_borders(job, d));
}

/* ---- The whole call ---- */

/* The buffer has a flag, and then the three offsets: see skl_locate in kernels/window.cl. */
static skl_status report_bad_offset(const stencil *job, int local)
{
    cl_int bad_offset[4];
    RETURN_IF_ERROR(buffer_read(&job->task->context->devices[local], job->bad_offsets[local], 0,
                                sizeof bad_offset, bad_offset));
    const skl_axis *axes = job->shape.input.axes;
    if (bad_offset[0])
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" reads skl_at(w, %d, %d, %d), beyond the radius of %d, %d, %d",
                    function_name(job->task->f.function), bad_offset[1], bad_offset[2],
                    bad_offset[3], axes[0].radius, axes[1].radius, axes[2].radius);
    return SKL_OK;
}

static void compute_and_check(stencil *job)
{
    const skeleton_task *task = job->task;
    job->bad_offsets = buffers_create(task, sizeof(cl_int4));
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, buffer_fill(&task->context->devices[d], job->bad_offsets[d],
                                                  0, sizeof(cl_int4), NULL, 0));
    compute_all(job);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, report_bad_offset(job, d));
    buffers_release(task, job->bad_offsets);
}

void stencil_execute(stencil *job, const skl_vector *x)
{
    const skeleton_task *task = job->task;
    window_vector vectors[MAX_PARAMETERS];
    job->vectors = vectors;
    add_vector(job, x);
    for (int i = 1; i < task->f.function->signature.count; i++)
        if (task->f.bindings[i].kind == ARG_AROUND)
            add_vector(job, task->f.bindings[i].vector);
    job->input_cuts = choose_input_cuts(job);
    for (int i = 0; i < job->vector_count; i++)
        match_input_cuts(job, &vectors[i]);

    if (!task->call->stopped && task->context->checks)
        compute_and_check(job);
    else if (!task->call->stopped)
        compute_all(job);

    for (int i = 0; i < job->vector_count; i++) {
        buffers_release(task, vectors[i].halos);
        if (vectors[i].temporary)
            storage_free(vectors[i].temporary);
        free(vectors[i].temporary);
    }
    job->vectors = NULL;
}
