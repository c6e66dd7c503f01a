/* The paper's first case study against its hand-written peers. Only the drawing is timed.
 * Skelter's loop compiles to the same code as the plain OpenCL one, so the difference in time is
 * that of turning an index into a pixel. */
#include "mandelbrot.h"

#include "mandelbrot/render.h"
#include "opencl.h"

#include "common/failure.h"

#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

typedef float real;
#include "mandelbrot/shade.cl"

typedef struct {
    skl_context *context;
    renderer job;
} skelter_side;

typedef struct {
    const mandelbrot_peer *peer;
    void *state;
    const size_t *group;
} peer_side;

/* Orbits agree exactly; logarithms and cosines may move a channel by a step. */
static bool colours_agree(uint32_t first, uint32_t second)
{
    for (int shift = 0; shift < 32; shift += 8)
        if (abs((int)(first >> shift & 255) - (int)(second >> shift & 255)) > 1)
            return false;
    return true;
}

/* Compares a sample of pixels from all over the picture with the host's. If `order` is NULL, the
 * colours are stored row by row. */
static bool check_image(const char *name, const renderer *job, const tiling *order,
                        const uint32_t *colours)
{
    const scene *view = &job->view;
    uint64_t wrong = 0;
    for (uint64_t place = 0; place < job->length; place += (job->length >> 13) | 1) {
        uint32_t x = (uint32_t)(place % view->width), y = (uint32_t)(place / view->width);
        if (order)
            locate(*order, place, &x, &y);
        uint32_t right = shade(fma((real)x, (real)view->step, (real)view->left),
                               fma((real)y, -(real)view->step, (real)view->top), view->iterations);
        wrong += y < view->height && !colours_agree(colours[place], right);
    }
    return bench_check(wrong == 0, "%s gave %ju wrong colours", name, (uintmax_t)wrong);
}

static bool rendered(bool ok)
{
    return ok || bench_check(false, "%s", failure_message());
}

static bool run_skelter(void *state)
{
    const skelter_side *side = state;
    return rendered(render_run(&side->job)) && bench_ok(skl_wait(side->context));
}

static bool run_peer(void *state)
{
    const peer_side *side = state;
    return side->peer->run(side->state, side->group);
}

/* The first is the paper's. Skelter's work-groups of the same sizes cover about the same pixels. */
static const size_t shapes[][2] = {{16, 16}, {8, 8}, {8, 16}, {8, 32}, {16, 8}, {32, 8}};

static bool shape_skelter(void *state, const size_t *shape)
{
    const skelter_side *side = state;
    return bench_ok(skl_function_set_work_group(side->job.pixel, shape[0] * shape[1]));
}

static bool shape_peer(void *state, const size_t *shape)
{
    ((peer_side *)state)->group = shape;
    return true;
}

/* Every side gets its fastest work-groups. A CPU takes seconds for each try, and hardly cares. */
static bool choose_shape(const bench_side *side, bool (*set)(void *state, const size_t *shape))
{
    size_t best = 0;
    double min_seconds = 0;
    for (size_t shape = 0; shape < sizeof shapes / sizeof shapes[0]; shape++) {
        double seconds = 0;
        if (!set(side->state, shapes[shape]) || !bench_best_seconds(side, &seconds))
            return false;
        if (shape == 0 || seconds < min_seconds) {
            best = shape;
            min_seconds = seconds;
        }
    }
    return set(side->state, shapes[best]);
}

static bool add_peer(const skelter_side *ours, const mandelbrot_peer *peer, uint32_t *image,
                     bench_row *row)
{
    if (!bench_wants_peer(peer->name) || skl_device_count(ours->context) > 1)
        return true;
    const scene *view = &ours->job.view;
    skl_cl_device handles;
    mandelbrot_device device = {0};
    if (!bench_ok(skl_cl_get_device(ours->context, 0, &handles)) ||
        !bench_ok(skl_device_property(ours->context, 0, "name", &device.name)))
        return false;
    device.id = handles.id;
    peer_side *side = bench_allocate(sizeof *side);
    if (!side)
        return false;
    *side = (peer_side){peer, bench_allocate(peer->state_size), shapes[0]};
    if (!side->state || !bench_defer(peer->close, side->state) ||
        !peer->open(side->state, &device, view))
        return false;

    const bench_side timed = {peer->name, run_peer, NULL, side};
    memset(image, 0, sizeof *image * view->width * view->height);
    if (bench_on_gpu(ours->context) && !choose_shape(&timed, shape_peer))
        return false;
    if (!run_peer(side) || !peer->fetch(side->state, image) ||
        !check_image(peer->name, &ours->job, NULL, image))
        return false;
    row->sides[row->side_count++] = timed;
    return true;
}

static bool run_mandelbrot(const bench_job *job)
{
    double width = round(sqrt((double)job->size * 4 / 3));
    if (!bench_check(width <= SCENE_MAX_SIDE, "a side is over %d pixels", SCENE_MAX_SIDE))
        return false;
    const scene view =
        scene_around(SCENE_CENTER, 0, 1, (uint32_t)width, (uint32_t)ceil(width * 3 / 4));
    skelter_side ours = {.context = job->context};
    if (!rendered(render_open(job->context, &view, &ours.job)))
        return false;
    uint32_t *image = bench_allocate(sizeof *image * ours.job.length);
    if (!image || !run_skelter(&ours) || !rendered(render_fetch(&ours.job, image)) ||
        !check_image("Skelter", &ours.job, &ours.job.order, image))
        return false;
    bench_note_memory();

    bench_row row = {.side_count = 1, .sides = {{"skelter", run_skelter, NULL, &ours}}};
    if (bench_on_gpu(job->context) && !choose_shape(row.sides, shape_skelter))
        return false;

    /* A peer that fails has been reported; the others can still be timed. */
    (void)add_peer(&ours, &opencl_mandelbrot, image, &row);
#ifdef WITH_CUDA
    if (bench_on_nvidia(job->context))
        (void)add_peer(&ours, &cuda_mandelbrot, image, &row);
#endif
    return bench_compare(&row);
}

const bench_case bench_mandelbrot_cases[] = {
    {"mandelbrot", "pixels of a 4:3 picture, against plain OpenCL and CUDA", 4096UL * 3072,
     ON_ALL_DEVICES, run_mandelbrot},
    {0},
};
