/* One pass of skelter-osem's engine over the reference workload, with a sensitivity of 1. */
#include "pet.h"

#include "common/failure.h"
#include "common/job.h"
#include "osem/engine/engine.h"
#include "osem/events/reader.h"
#include "osem/simulate/emit.h"

#include <string.h>
#include <xxhash.h>

/* The engine prepares as for skelter-osem's default. */
enum { USUAL_ITERATIONS = 3 };

typedef struct {
    const bench_job *job;
    engine_settings settings;
    engine *solver;
    engine_source source;
    engine_event *events; /* this rank's share */
    size_t voxels;
    float *ones, *image;
} workload;

static bool engine_did(bool ok)
{
    return bench_check(ok, "%s", failure_message());
}

static bool read_events(void *state, uint64_t index, uint64_t stride, size_t count,
                        engine_event *events)
{
    const workload *work = state;
    const engine_event *first = work->events + (index - work->source.first);
    if (stride == 1)
        memcpy(events, first, count * sizeof *events);
    for (size_t i = 0; stride > 1 && i < count; i++)
        events[i] = first[i * stride];
    return true;
}

static bool restart(void *state)
{
    workload *work = state;
    return engine_did(engine_set_image(work->solver, work->ones));
}

static bool run_pass(void *state)
{
    workload *work = state;
    bool ok = true;
    for (uint32_t subset = 0; ok && subset < PET_SUBSETS; subset++)
        ok = engine_step(work->solver, subset);
    return engine_did(ok);
}

static bool load(workload *work)
{
    return engine_did(engine_set_events(work->solver, &work->source, PET_SUBSETS));
}

static bool load_and_run_pass(void *state)
{
    return load(state) && run_pass(state);
}

static void destroy_engine(void *solver)
{
    engine_destroy(solver);
}

static bool set_up(const bench_job *job, double tof_ps, workload *work)
{
    if (job->size < PET_SUBSETS)
        return bench_fail("%d subsets need as many events", PET_SUBSETS);
    const phantom *object = phantom_get(PHANTOM_REFERENCE);
    const engine_grid *grid = &object->grid;
    uint64_t rank = (uint64_t)job_rank(), ranks = (uint64_t)job->ranks;
    uint64_t first = job->size * rank / ranks, count = job->size * (rank + 1) / ranks - first;
    *work = (workload){
        .job = job,
        .settings = {.grid = *grid, .tof_fwhm = tof_ps * MM_PER_PS, .iterations = USUAL_ITERATIONS},
        .source = {first, count, read_events, work},
        .voxels = voxel_count(grid->size)};
    BENCH_TRY(work->events = bench_allocate(count * sizeof *work->events));
    BENCH_TRY(work->ones = bench_allocate(work->voxels * sizeof *work->ones));
    BENCH_TRY(work->image = bench_allocate(work->voxels * sizeof *work->image));
    for (size_t voxel = 0; voxel < work->voxels; voxel++)
        work->ones[voxel] = 1;
    emission scan = {object, .seed = 1, .count = job->size, .tof_fwhm = work->settings.tof_fwhm};
    BENCH_TRY(engine_did(emit_events(&scan, first, count, work->events)));

    BENCH_TRY(engine_did(engine_create(job->context, &work->settings, &work->solver)));
    BENCH_TRY(bench_defer(destroy_engine, work->solver));
    return engine_did(engine_set_sensitivity(work->solver, NULL)) && load(work);
}

/* Every event meets the first image, so the first update must keep their number. It leaves that
 * update in work->image. */
static bool check_first_subset(workload *work)
{
    BENCH_TRY(
        engine_did(engine_step(work->solver, 0) && engine_get_image(work->solver, 0, work->image)));
    double total = 0, expected = PET_SUBSETS * (double)pet_subset_start(work->job->size, 1);
    for (size_t voxel = 0; voxel < work->voxels; voxel++)
        total += work->image[voxel];
    return bench_check(fabs(total / expected - 1) < 1e-4, "the image sums to %g, not %g", total,
                       expected);
}

/* ---- The peers' data -------------------------------------------------------------------- */

bool pet_sort(pet_scan *scan)
{
    skl_part part;
    BENCH_SKL(skl_vector_acquire(scan->tickets, SKL_WRITE, &part));
    uint32_t(*tickets)[2] = part.data;
    for (uint64_t i = 0; i < scan->count; i++) {
        tickets[i][0] = pet_sort_key(scan->given, i);
        tickets[i][1] = (uint32_t)i;
    }
    BENCH_SKL(skl_vector_release(scan->tickets));
    BENCH_SKL(skl_sort_own(scan->key, scan->tickets, NULL, scan->tickets));
    BENCH_SKL(skl_vector_acquire(scan->tickets, SKL_READ, &part));
    tickets = part.data;
    for (uint64_t i = 0; i < scan->count; i++)
        pet_copy_lor(scan->given, tickets[i][1], scan->sorted, i);
    BENCH_SKL(skl_vector_release(scan->tickets));
    return true;
}

static bool allocate_lors(const pet_scan *scan, pet_lors *lors)
{
    BENCH_TRY(lors->from = bench_allocate(scan->count * sizeof(float[3])));
    BENCH_TRY(lors->to = bench_allocate(scan->count * sizeof(float[3])));
    return scan->tof_sigma == 0 || (lors->bins = bench_allocate(scan->count * sizeof(short)));
}

static bool describe_scan(const workload *work, pet_scan *scan)
{
    const engine_grid *grid = &work->settings.grid;
    *scan = (pet_scan){.context = work->job->context,
                       .count = work->job->size,
                       .tof_sigma = (float)(work->settings.tof_fwhm / sqrt(8 * M_LN2))};
    if (scan->count > INT32_MAX)
        return bench_fail("the peers take fewer than 2^31 events");
    for (int axis = 0; axis < 3; axis++) {
        scan->size[axis] = (int)grid->size[axis];
        scan->voxel[axis] = (float)grid->voxel[axis];
        scan->origin[axis] = (float)grid_position(grid, axis, 0);
    }
    BENCH_TRY(allocate_lors(scan, &scan->given) && allocate_lors(scan, &scan->sorted));
    for (uint64_t i = 0; i < scan->count; i++) {
        memcpy(scan->given.from + 3 * i, work->events[i].from, sizeof(float[3]));
        memcpy(scan->given.to + 3 * i, work->events[i].to, sizeof(float[3]));
        if (scan->given.bins)
            scan->given.bins[i] = (short)(lroundf(work->events[i].tof) + PET_MIDDLE_BIN);
    }
    BENCH_SKL(skl_function_create(scan->context, "uint key(uint2 ticket) { return ticket.x; }",
                                  &scan->key));
    BENCH_SKL(skl_vector_create(scan->context, "uint2", scan->count, &scan->tickets));
    return pet_sort(scan);
}

/* work->image in the peers' order. */
static float *turn_image(const workload *work)
{
    const uint32_t *size = work->settings.grid.size;
    float *turned = bench_allocate(work->voxels * sizeof *turned);
    for (size_t voxel = 0; turned && voxel < work->voxels; voxel++) {
        size_t x = voxel % size[0], y = voxel / size[0] % size[1], z = voxel / size[0] / size[1];
        turned[(x * size[1] + y) * size[2] + z] = work->image[voxel];
    }
    return turned;
}

static bool check_agreement(const char *peer, const float *theirs, const float *ours, size_t count,
                            double tolerance)
{
    double difference = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        difference += pow((double)theirs[i] - ours[i], 2);
        norm += pow(ours[i], 2);
    }
    double error = sqrt(difference / norm);
    return bench_check(error < tolerance, "%s differs from Skelter by %g", peer, error);
}

/* Both project the first update. With time of flight they cut the Gaussian a little differently. */
static bool add_parallelproj(workload *work, pet_scan *scan, const float *turned, pet_peer *peer)
{
    size_t count = pet_subset_start(scan->count, 1);
    float *theirs = bench_allocate(2 * count * sizeof *theirs), *ours = theirs + count;
    engine_event *events = bench_allocate(count * sizeof *events);
    BENCH_TRY(theirs && events);
    for (size_t i = 0; i < count; i++) {
        memcpy(events[i].from, scan->sorted.from + 3 * i, sizeof events[i].from);
        memcpy(events[i].to, scan->sorted.to + 3 * i, sizeof events[i].to);
        events[i].tof = scan->sorted.bins ? (float)(scan->sorted.bins[i] - PET_MIDDLE_BIN) : 0;
    }
    return pet_parallelproj(work->job->parallelproj, scan, turned, theirs, peer) &&
           engine_did(engine_project(work->solver, work->image, events, count, ours)) &&
           check_agreement("libparallelproj", theirs, ours, count, 0.02);
}

static bool add_peers(workload *work, pet_scan *scan, bench_row *pass, bench_row *loaded)
{
    bool wants_library = work->job->parallelproj && bench_wants_peer("parallelproj");
    bool wants_plain = work->settings.tof_fwhm == 0 && bench_wants_peer("opencl");
    if (skl_device_count(work->job->context) > 1 || !(wants_library || wants_plain))
        return true;
    const float *turned = turn_image(work);
    BENCH_TRY(turned && describe_scan(work, scan));
    if (wants_library) {
        pet_peer peer;
        BENCH_TRY(add_parallelproj(work, scan, turned, &peer));
        pass->sides[pass->side_count++] = peer.projecting;
        loaded->sides[loaded->side_count++] = peer.loading;
    }
    if (!wants_plain)
        return true;
    float *theirs = bench_allocate(work->voxels * sizeof *theirs);
    return theirs && pet_plain(scan, theirs, &pass->sides[pass->side_count++]) &&
           check_agreement("the plain kernel", theirs, turned, work->voxels, 0.02);
}

/* ---- The cases -------------------------------------------------------------------------- */

static bool compare(const bench_job *job, double tof_ps, const char *loaded_name)
{
    workload *work = bench_allocate(sizeof *work);
    pet_scan *scan = bench_allocate(sizeof *scan);
    BENCH_TRY(work && scan && set_up(job, tof_ps, work) && check_first_subset(work));
    bench_note_memory();
    bench_row pass = {.side_count = 1, .sides = {{"skelter", run_pass, restart, work}}};
    bench_row loaded = {.name = loaded_name,
                        .side_count = 1,
                        .sides = {{"skelter", load_and_run_pass, restart, work}}};
    return add_peers(work, scan, &pass, &loaded) && bench_compare(&pass) && bench_compare(&loaded);
}

static bool run_joseph(const bench_job *job)
{
    return compare(job, 0, "osem-joseph+load");
}

static bool run_tof(const bench_job *job)
{
    return compare(job, 400, "osem-tof+load");
}

/* The first update must be the same bytes on any number of devices, and one device goes first. */
static bool check_same_image(const workload *work)
{
    static uint64_t on_one_device;
    uint64_t hash = XXH3_64bits(work->image, work->voxels * sizeof *work->image);
    if (skl_device_count(work->job->context) == 1)
        on_one_device = hash;
    return bench_check(job_rank() != 0 || hash == on_one_device,
                       "the image is not that of one device");
}

bool bench_run_osem_pass(const bench_job *job)
{
    workload *work = bench_allocate(sizeof *work);
    BENCH_TRY(work && set_up(job, 0, work) && check_first_subset(work) && check_same_image(work));
    bench_note_memory();
    return bench_compare(
        &(bench_row){.side_count = 1, .sides = {{"skelter", run_pass, restart, work}}});
}

const bench_case bench_pet_cases[] = {
    {"osem-joseph", "events: a pass of 10 subsets; +load also uploads and sorts them", 10000000,
     ON_ALL_DEVICES, run_joseph},
    {"osem-tof", "the same with a time of flight of 400 ps", 10000000, ON_ALL_DEVICES, run_tof},
    {0},
};
