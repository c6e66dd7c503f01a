/* One pass of the PET library's OSEM over the reference or the clinical workload, with a
 * sensitivity of 1. */
#include "pet.h"

#include "common/failure.h"
#include "common/job.h"
#include "osem/events/reader.h"
#include "osem/simulate/emit.h"

#include <skelter_pet.h>
#include <string.h>
#include <xxhash.h>

/* The library prepares as for skelter-osem's default. */
enum { USUAL_ITERATIONS = 3 };

typedef struct {
    const char *loaded_name; /* of the row that includes the load */
    bool is_clinical;
    uint32_t subsets;
    double tof_ps;
} scenario;

static const scenario reference = {"osem-joseph+load", false, 10, 0};
static const scenario reference_with_tof = {"osem-tof+load", false, 10, 400};
static const scenario clinical = {"osem-clinical+load", true, 1, 0};

typedef struct {
    const bench_job *job;
    uint32_t subsets;
    skl_pet_settings settings;
    skl_pet_model *model;
    skl_pet_osem *osem;
    skl_pet_event *events; /* this rank's share */
    uint64_t count;
    size_t voxels;
    skl_vector *sensitivity, *estimate;
    float *image; /* the first update, in the library's order, which is the peers' too */
} workload;

static bool restart(void *state)
{
    workload *work = state;
    return bench_ok(skl_pet_osem_start(work->osem, work->sensitivity, 1, work->estimate)) &&
           bench_ok(skl_wait(work->job->context));
}

static bool run_pass(void *state)
{
    workload *work = state;
    for (uint32_t subset = 0; subset < work->subsets; subset++)
        if (!bench_ok(skl_pet_osem_update(work->osem, subset, work->sensitivity, work->estimate)))
            return false;
    return bench_ok(skl_wait(work->job->context));
}

/* From the program's own array, in pageable memory, as for the peer. */
static bool load(workload *work)
{
    skl_vector *events;
    if (!bench_ok(skl_pet_osem_destroy(work->osem)))
        return false;
    work->osem = NULL;
    return bench_ok(skl_pet_osem_create(work->model,
                                        &(skl_pet_osem_settings){.iterations = USUAL_ITERATIONS},
                                        &work->osem)) &&
           bench_ok(skl_vector_wrap_const(work->job->context, "skl_pet_event", work->events,
                                          work->count, &events)) &&
           bench_ok(skl_pet_osem_add_events(work->osem, events)) &&
           bench_ok(skl_vector_destroy(events)) &&
           bench_ok(skl_pet_osem_make_subsets(work->osem, work->subsets));
}

static bool load_and_run_pass(void *state)
{
    return load(state) && run_pass(state);
}

static void tear_down(void *state)
{
    workload *work = state;
    (void)skl_pet_osem_destroy(work->osem);
    (void)skl_pet_model_destroy(work->model);
}

static bool make_events(const scenario *kind, workload *work)
{
    const bench_job *job = work->job;
    uint64_t rank = (uint64_t)job_rank(), ranks = (uint64_t)job->ranks;
    uint64_t first = job->size * rank / ranks;
    work->count = job->size * (rank + 1) / ranks - first;
    work->events = bench_allocate(work->count * sizeof *work->events);
    if (!work->events)
        return false;
    if (kind->is_clinical) {
        work->settings.grid = pet_clinical_grid;
        pet_clinical_events(first, work->count, work->events);
        return true;
    }
    const phantom *object = phantom_get(PHANTOM_REFERENCE);
    memcpy(&work->settings.grid, &object->grid, sizeof work->settings.grid);
    emission scan = {object, .seed = 1, .count = job->size, .tof_fwhm = work->settings.tof_fwhm};
    return bench_check(emit_events(&scan, first, work->count, (void *)work->events), "%s",
                       failure_message());
}

static bool set_up(const bench_job *job, const scenario *kind, workload *work)
{
    if (job->size < kind->subsets)
        return bench_fail("%u subsets need as many events", kind->subsets);
    *work = (workload){
        .job = job, .settings.tof_fwhm = kind->tof_ps * MM_PER_PS, .subsets = kind->subsets};
    if (!make_events(kind, work) || !bench_defer(tear_down, work) ||
        !bench_ok(skl_pet_model_create(job->context, &work->settings, &work->model)) ||
        !bench_ok(skl_pet_image_create(work->model, &work->sensitivity)) ||
        !bench_ok(skl_pet_image_create(work->model, &work->estimate)) ||
        !bench_ok(skl_vector_fill(work->sensitivity, &(float){1}, sizeof(float))))
        return false;
    work->voxels = skl_vector_length(work->estimate);
    work->image = bench_allocate(work->voxels * sizeof *work->image);
    if (!work->image)
        return false;
    return load(work) && restart(work);
}

/* Makes the first update, and leaves it in work->image. With a sensitivity of 1, and every event's
 * line crossing the image, the update must sum to the subset's events times the subsets. */
static bool check_first_subset(workload *work)
{
    if (!bench_ok(skl_pet_osem_update(work->osem, 0, work->sensitivity, work->estimate)) ||
        !bench_ok(skl_vector_read(work->estimate, 0, work->voxels, work->image)))
        return false;
    uint64_t events = (work->job->size + work->subsets - 1) / work->subsets;
    double total = 0, expected = (double)(work->subsets * events);
    for (size_t voxel = 0; voxel < work->voxels; voxel++)
        total += work->image[voxel];
    return bench_check(fabs(total / expected - 1) < 1e-4, "the image sums to %g, not %g", total,
                       expected);
}

/* ---- The peers -------------------------------------------------------------------------- */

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

/* Projects the first update along the first `count` of the peers' sorted events. */
static bool project_forward(const workload *work, const pet_scan *scan, size_t count, float *sums)
{
    skl_pet_line *lines = bench_allocate(count * sizeof *lines);
    if (!lines)
        return false;
    for (size_t i = 0; i < count; i++) {
        memcpy(lines[i].from, scan->sorted.from + 3 * i, sizeof lines[i].from);
        memcpy(lines[i].to, scan->sorted.to + 3 * i, sizeof lines[i].to);
        lines[i].tof = scan->sorted.bins ? (float)(scan->sorted.bins[i] - PET_MIDDLE_BIN) : 0;
    }
    skl_vector *given, *found;
    skl_pet_projector *projector;
    if (!bench_ok(skl_vector_wrap_const(scan->context, "skl_pet_line", lines, count, &given)) ||
        !bench_ok(skl_vector_wrap(scan->context, "float", sums, count, &found)) ||
        !bench_ok(skl_pet_projector_create(work->model, given, &projector)))
        return false;
    skl_status status = skl_pet_forward(projector, work->estimate, found);
    return bench_ok(skl_pet_projector_destroy(projector)) && bench_ok(status) &&
           bench_ok(skl_vector_destroy(given)) && bench_ok(skl_vector_destroy(found));
}

/* Both project the first update. With time of flight they cut the Gaussian a little differently. */
static bool add_parallelproj(workload *work, pet_scan *scan, pet_peer *peer)
{
    size_t count = pet_subset_start(scan, 1);
    float *theirs = bench_allocate(2 * count * sizeof *theirs), *ours = theirs + count;
    return theirs && pet_parallelproj(work->job->parallelproj, scan, work->image, theirs, peer) &&
           project_forward(work, scan, count, ours) &&
           check_agreement("libparallelproj", theirs, ours, count, 0.02);
}

static bool add_peers(workload *work, const scenario *kind, pet_scan *scan, bench_row *pass,
                      bench_row *loaded)
{
    bool wants_library = work->job->parallelproj && bench_wants_peer("parallelproj");
    bool wants_plain = kind == &reference && bench_wants_peer("opencl");
    if (skl_device_count(work->job->context) > 1 || !(wants_library || wants_plain))
        return true;
    *scan = (pet_scan){.context = work->job->context,
                       .count = work->job->size,
                       .subsets = work->subsets,
                       .order_count = kind->is_clinical ? PET_ORDERS : 1};
    if (!pet_describe(&work->settings, work->events, scan))
        return false;
    if (wants_library) {
        pet_peer peer;
        if (!add_parallelproj(work, scan, &peer))
            return false;
        pass->sides[pass->side_count++] = peer.projecting;
        loaded->sides[loaded->side_count++] = peer.loading;
    }
    if (!wants_plain)
        return true;
    float *theirs = bench_allocate(work->voxels * sizeof *theirs);
    return theirs && pet_plain(scan, theirs, &pass->sides[pass->side_count++]) &&
           check_agreement("the plain kernel", theirs, work->image, work->voxels, 0.02);
}

/* ---- The cases -------------------------------------------------------------------------- */

static bool compare(const bench_job *job, const scenario *kind)
{
    workload *work = bench_allocate(sizeof *work);
    pet_scan *scan = bench_allocate(sizeof *scan);
    if (!work || !scan || !set_up(job, kind, work) || !check_first_subset(work))
        return false;
    bench_note_memory();
    bench_row pass = {.side_count = 1, .sides = {{"skelter", run_pass, restart, work}}};
    bench_row loaded = {.name = kind->loaded_name,
                        .side_count = 1,
                        .sides = {{"skelter", load_and_run_pass, restart, work}}};
    return add_peers(work, kind, scan, &pass, &loaded) && bench_compare(&pass) &&
           bench_compare(&loaded);
}

static bool run_joseph(const bench_job *job)
{
    return compare(job, &reference);
}

static bool run_tof(const bench_job *job)
{
    return compare(job, &reference_with_tof);
}

static bool run_clinical(const bench_job *job)
{
    return compare(job, &clinical);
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
    if (!work || !set_up(job, &reference, work) || !check_first_subset(work) ||
        !check_same_image(work))
        return false;
    bench_note_memory();
    return bench_compare(
        &(bench_row){.side_count = 1, .sides = {{"skelter", run_pass, restart, work}}});
}

const bench_case bench_pet_cases[] = {
    {"osem-joseph", "events: a pass of 10 subsets; +load also uploads and sorts them", 10000000,
     ON_ALL_DEVICES, run_joseph},
    {"osem-tof", "the same with a time of flight of 400 ps", 10000000, ON_ALL_DEVICES, run_tof},
    {"osem-clinical", "events: one subset of an mMR brain scan, on 344 x 344 x 127 voxels",
     10000000, ON_ALL_DEVICES, run_clinical},
    {0},
};
