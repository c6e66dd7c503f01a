/* libparallelproj 2 as a peer, loaded at run time: its OpenMP build, or its CUDA build if the
 * benchmark was built with nvcc. It only projects; no ratio or update is charged to it. */
#include "pet.h"

#include "peers.h"

#include <dlfcn.h>
#include <skelter.h>
#include <string.h>

/* The forward and back projectors differ only in which of image and values they write. */
typedef void line_projector(const float *from, const float *to, float *image, const float *origin,
                            const float *voxel, float *values, size_t count, const int *size,
                            int device, int block);
typedef void tof_projector(const float *from, const float *to, float *image, const float *origin,
                           const float *voxel, float *values, size_t count, const int *size,
                           float bin_width, const float *sigma, const float *offset, float sigmas,
                           const short *bins, short bin_count, unsigned char sigma_varies,
                           unsigned char offset_varies, int device, int block);

enum { FORWARD, BACK, DIRECTIONS };

typedef struct {
    int size[3];
    float origin[3], voxel[3], sigma, offset;
} geometry;

/* Its pointers are the device's in a CUDA build. */
typedef struct {
    pet_scan *scan;
    line_projector *plain[DIRECTIONS];
    tof_projector *with_tof[DIRECTIONS];
    pet_cuda *cuda;
    int device, blocks[DIRECTIONS], tuned_direction;
    const geometry *shape;
    pet_lors lors;
    float *images[DIRECTIONS], *values;
} library;

static void project(const library *peer, int direction, uint64_t subset)
{
    uint64_t first = pet_subset_start(peer->scan, subset);
    size_t count = pet_subset_start(peer->scan, subset + 1) - first;
    const float *from = peer->lors.from + 3 * first, *to = peer->lors.to + 3 * first;
    const geometry *shape = peer->shape;
    if (peer->lors.bins)
        peer->with_tof[direction](
            from, to, peer->images[direction], shape->origin, shape->voxel, peer->values, count,
            shape->size, 1, &shape->sigma, &shape->offset, 3, peer->lors.bins + first,
            2 * PET_MIDDLE_BIN + 1, 0, 0, peer->device, peer->blocks[direction]);
    else
        peer->plain[direction](from, to, peer->images[direction], shape->origin, shape->voxel,
                               peer->values, count, shape->size, peer->device,
                               peer->blocks[direction]);
}

static bool project_all(void *state)
{
    const library *peer = state;
    for (uint64_t subset = 0; subset < peer->scan->subsets; subset++) {
        project(peer, FORWARD, subset);
        project(peer, BACK, subset);
    }
    return true;
}

static bool load(void *state)
{
    library *peer = state;
#ifdef WITH_CUDA
    if (peer->cuda)
        return pet_cuda_load(peer->cuda, &peer->lors);
#endif
    peer->lors = peer->scan->sorted;
    return pet_sort(peer->scan);
}

static bool load_and_project_all(void *state)
{
    return load(state) && project_all(state);
}

/* Leaves the events loaded in the order whose pass is fastest, and sorted alike on the host. */
static bool choose_order(library *peer)
{
    static const char *const names[PET_ORDERS] = {
        [PET_BY_MORTON_CODE] = "Morton order",
        [PET_BY_VIEW_BIN_Z_TILT] = "by view, bin, z and tilt",
        [PET_BY_VIEW_BIN_TILT_Z] = "by view, bin, tilt and z",
        [PET_BY_BIN_VIEW_Z_TILT] = "by bin, view, z and tilt",
        [PET_BY_VIEW_TILT_BIN_Z] = "by view, tilt, bin and z"};
    pet_scan *scan = peer->scan;
    const bench_side side = {"parallelproj", project_all, load, peer};
    return bench_choose_form(&side, &scan->order, 0, scan->order_count - 1, names) &&
           pet_sort(scan) && load(peer);
}

/* The library stays loaded: unloading one with threads of its own is not safe. */
static bool open_library(const char *path, library *peer, bool *has_cuda)
{
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        return bench_fail("--parallelproj: %s", dlerror());
    int (*major_version)(void), (*cuda_enabled)(void);
    const char *(*version)(void);
    const struct {
        const char *name;
        void *pointer;
    } wanted[] = {{"parallelproj_version_major", &major_version},
                  {"parallelproj_version", &version},
                  {"parallelproj_cuda_enabled", &cuda_enabled},
                  {"joseph3d_fwd", &peer->plain[FORWARD]},
                  {"joseph3d_back", &peer->plain[BACK]},
                  {"joseph3d_tof_lm_fwd", &peer->with_tof[FORWARD]},
                  {"joseph3d_tof_lm_back", &peer->with_tof[BACK]}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        void *symbol = dlsym(handle, wanted[i].name);
        if (!symbol)
            return bench_fail("--parallelproj: %s has no %s", path, wanted[i].name);
        memcpy(wanted[i].pointer, &symbol, sizeof symbol);
    }
    *has_cuda = cuda_enabled();
    bench_note_version("parallelproj", "%s", version());
    return major_version() == 2 ||
           bench_fail("--parallelproj: %s is version %d, not 2", path, major_version());
}

static bool start_on_host(library *peer, const geometry *shape, const float *image, float *sums)
{
    size_t bytes = pet_voxels(peer->scan) * sizeof *image;
    peer->shape = shape;
    peer->values = sums;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        peer->images[direction] = bench_allocate(bytes);
        if (!peer->images[direction])
            return false;
    }
    memcpy(peer->images[FORWARD], image, bytes);
    if (!choose_order(peer))
        return false;
    project(peer, FORWARD, 0);
    return true;
}

#ifdef WITH_CUDA
static bool project_one(void *state)
{
    const library *peer = state;
    project(peer, peer->tuned_direction, 0);
    return true;
}

static bool choose_blocks(library *peer)
{
    const bench_side side = {.run = project_one, .state = peer};
    for (peer->tuned_direction = 0; peer->tuned_direction < DIRECTIONS; peer->tuned_direction++) {
        double min_seconds = INFINITY, seconds;
        int best = 0;
        for (int block = 32; block <= 1024; block *= 2) {
            peer->blocks[peer->tuned_direction] = block;
            if (!bench_best_seconds(&side, &seconds))
                return false;
            best = seconds < min_seconds ? block : best;
            min_seconds = fmin(min_seconds, seconds);
        }
        peer->blocks[peer->tuned_direction] = best;
    }
    return true;
}

static bool start_on_device(library *peer, const geometry *shape, const float *image, float *sums)
{
    const char *name;
    size_t image_bytes = pet_voxels(peer->scan) * sizeof *image;
    size_t sum_bytes = pet_subset_start(peer->scan, 1) * sizeof *sums;
    return bench_ok(skl_device_property(peer->scan->context, 0, "name", &name)) &&
           pet_cuda_open(name, peer->scan, &peer->cuda, &peer->device) &&
           pet_cuda_copy(shape, sizeof *shape, (void **)&peer->shape) &&
           pet_cuda_copy(image, image_bytes, (void **)&peer->images[FORWARD]) &&
           pet_cuda_copy(NULL, image_bytes, (void **)&peer->images[BACK]) &&
           pet_cuda_copy(NULL, sum_bytes, (void **)&peer->values) && choose_order(peer) &&
           choose_blocks(peer) && pet_cuda_fetch(peer->values, sum_bytes, sums);
}
#endif

bool pet_parallelproj(const char *path, pet_scan *scan, const float *image, float *sums,
                      pet_peer *sides)
{
    library *peer = bench_allocate(sizeof *peer);
    geometry *shape = bench_allocate(sizeof *shape);
    bool has_cuda = false;
    if (!peer || !shape || !open_library(path, peer, &has_cuda))
        return false;
    peer->scan = scan;
    peer->blocks[FORWARD] = peer->blocks[BACK] = 64;
    memcpy(shape->size, scan->size, sizeof shape->size);
    memcpy(shape->origin, scan->origin, sizeof shape->origin);
    memcpy(shape->voxel, scan->voxel, sizeof shape->voxel);
    shape->sigma = scan->tof_sigma;
    *sides = (pet_peer){{"parallelproj", project_all, NULL, peer},
                        {"parallelproj", load_and_project_all, NULL, peer}};
    if (!has_cuda)
        return start_on_host(peer, shape, image, sums);
#ifdef WITH_CUDA
    return start_on_device(peer, shape, image, sums);
#else
    return bench_fail("--parallelproj: %s is a CUDA build, but skelter-bench had no nvcc", path);
#endif
}
