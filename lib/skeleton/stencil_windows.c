/* Each device computes its interior while the halos travel, and then its borders. The vectors under
 * a call's windows have the same cuts and axes, and so the same halos. One plan thus serves them
 * all, and one message to a neighbour carries the elements of every vector. */
#include <stdlib.h>

#include "exchange/exchange.h"
#include "layout/fetch.h"
#include "skeleton/buffers.h"
#include "skeleton/stencil.h"
#include "vector/redistribute.h"

/* ---- The vectors ---- */

windowed *stencil_find(const stencil *job, const skl_vector *vector)
{
    for (int i = 0; i < job->vector_count; i++)
        if (job->vectors[i].vector == vector)
            return &job->vectors[i];
    return NULL;
}

static void add_vector(stencil *job, const skl_vector *vector)
{
    if (!stencil_find(job, vector))
        job->vectors[job->vector_count++] =
            (windowed){job, vector, .store = call_operand(job->call, vector, AS_OWN)->store};
}

/* Resampling leaves the first vector that is not on every device where it is. */
static const struct cuts *choose_held_cuts(const stencil *job)
{
    if (!job->resamples)
        return job->call->cuts;
    for (int i = 0; i < job->vector_count; i++)
        if (job->vectors[i].store->distribution != SKL_COPY)
            return &job->vectors[i].store->cuts;
    return &job->vectors[0].store->cuts;
}

static void match_held_cuts(const stencil *job, windowed *used)
{
    entry *opened = job->call->entry;
    if (storage_covers(used->store, job->held))
        return;
    ESSENTIAL(opened, ALLOCATE(used->temporary, 1));
    if (!used->temporary)
        return;
    storage_clone(opened, used->store, SKL_BLOCK, job->held, used->temporary);
    used->store = used->temporary;
    FOR_EACH_DEVICE (d, job->call)
        LOCAL(opened, storage_to_device(used->store, d, stencil_held(job, d)));
}

/* ---- The halos ---- */

static void find_halo(const void *subject, int device, range ranges[HALO_RANGES])
{
    const stencil *job = subject;
    range held = cuts_part(job->held, device);
    if (job->resamples)
        scaled_halo_ranges(&job->shape, cuts_part(job->call->cuts, device), held, ranges);
    else
        halo_ranges(&job->shape.input, held, ranges);
}

static range find_interior(const stencil *job, int local)
{
    range cells = call_part(job->call, local);
    return job->resamples ? scaled_interior(&job->shape, cells, stencil_held(job, local))
                          : halo_of(&job->shape.input, cells).interior;
}

static skl_status make_plan(const void *subject, plan *made)
{
    const stencil *job = subject;
    return job->resamples ? plan_fetching(job->held, find_halo, job, made)
                          : plan_halos(job->held, &job->shape.input, made);
}

static digest plan_key(const stencil *job)
{
    const grid *input = &job->shape.input;
    digest key = digest_join(cuts_digest(job->held),
                             digest_bytes(input->axes, (size_t)input->dims * sizeof *input->axes));
    for (int axis = 0; job->resamples && axis < input->dims; axis++) {
        skl_scale scale = job->shape.scales[axis];
        const int64_t numbers[] = {(int64_t)scale.extent, scale.step, scale.offset, scale.repeat};
        key = digest_join(key, digest_bytes(numbers, sizeof numbers));
    }
    return job->resamples ? digest_join(key, cuts_digest(job->call->cuts)) : key;
}

static place start_of_part(const void *subject, int local)
{
    const windowed *of = subject;
    return storage_place(of->store, local, stencil_held(of->job, local).first);
}

static place start_of_halo(const void *subject, int local)
{
    return (place){((const windowed *)subject)->halos[local], 0};
}

static void create_halos(const stencil *job, windowed *of)
{
    const skeleton_call *call = job->call;
    of->halos = buffers_create(call, 0);
    FOR_EACH_DEVICE (d, call) {
        range ranges[HALO_RANGES];
        find_halo(job, call->context->first_device + d, ranges);
        uint64_t length = 0;
        for (int i = 0; i < HALO_RANGES; i++)
            length += range_count(ranges[i]);
        LOCAL(call->entry, buffer_create(&call->context->devices[d], length * of->store->type->size,
                                         &of->halos[d]));
    }
}

static skl_status compute_borders(const stencil *job, int local)
{
    range cells = call_part(job->call, local), interior = find_interior(job, local);
    range ranges[HALO_RANGES];
    find_halo(job, job->call->context->first_device + local, ranges);
    TRY(stencil_compute(job, local, (range){cells.first, interior.first}, ranges));
    return stencil_compute(job, local, (range){interior.end, cells.end}, ranges);
}

static void compute_all(stencil *job)
{
    const skeleton_call *call = job->call;
    exchange_field fields[MOST_PARAMETERS];
    exchange halos = {.call = call->entry,
                      .fields = fields,
                      .source = start_of_part,
                      .target = start_of_halo,
                      .overlaps = true};
    for (windowed *of = job->vectors; of != job->vectors + job->vector_count; of++)
        if (of->store->distribution != SKL_COPY && call->context->device_count > 1) {
            create_halos(job, of);
            fields[halos.field_count++] = (exchange_field){of->store->type->size, of};
            halos.size += of->store->type->size;
        }
    if (halos.field_count == 0) {
        FOR_EACH_DEVICE (d, call)
            LOCAL(call->entry, stencil_compute(job, d, call_part(call, d), NULL));
        return;
    }
    halos.kept = kept_plan_find(call->entry, make_plan, job, plan_key(job));
    exchange_begin(&halos);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, stencil_compute(job, d, find_interior(job, d), NULL));
    exchange_end(&halos);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, compute_borders(job, d));
}

/* ---- The whole call ---- */

static skl_status report_stray(const stencil *job, int local)
{
    cl_int stray[4];
    TRY(buffer_read(&job->call->context->devices[local], job->strays[local], 0, sizeof stray,
                    stray));
    const skl_axis *axes = job->shape.input.axes;
    if (stray[0])
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" reads skl_at(w, %d, %d, %d), beyond the radius of %d, %d, %d",
                    function_name(job->call->f.function), stray[1], stray[2], stray[3],
                    axes[0].radius, axes[1].radius, axes[2].radius);
    return SKL_OK;
}

static void compute_and_check(stencil *job)
{
    const skeleton_call *call = job->call;
    job->strays = buffers_create(call, sizeof(cl_int4));
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry,
              buffer_fill(&call->context->devices[d], job->strays[d], 0, sizeof(cl_int4), NULL, 0));
    compute_all(job);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, report_stray(job, d));
    buffers_release(call, job->strays);
}

void stencil_run(stencil *job, const skl_vector *x)
{
    const skeleton_call *call = job->call;
    windowed vectors[MOST_PARAMETERS];
    job->vectors = vectors;
    add_vector(job, x);
    for (int i = 1; i < call->f.function->signature.count; i++)
        if (call->f.bindings[i].kind == ARG_AROUND)
            add_vector(job, call->f.bindings[i].vector);
    job->held = choose_held_cuts(job);
    for (int i = 0; i < job->vector_count; i++)
        match_held_cuts(job, &vectors[i]);

    if (!call->entry->stopped)
        (call->context->checks ? compute_and_check : compute_all)(job);

    for (int i = 0; i < job->vector_count; i++) {
        buffers_release(call, vectors[i].halos);
        if (vectors[i].temporary)
            storage_free(vectors[i].temporary);
        free(vectors[i].temporary);
    }
    job->vectors = NULL;
}
