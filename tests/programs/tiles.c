/* The order of skelter-mandelbrot's pixels covers the picture, and shares out the work. */
#include "mandelbrot/render.h"
#include "support/harness.h"

static renderer open_renderer(const scene *view)
{
    renderer job;
    EXPECT(render_open(test_context(), view, &job), "%s", skl_error_message());
    return job;
}

/* The last has as many tiles as the stride is long. */
static const uint32_t sizes[][2] = {{1, 1}, {333, 77}, {16, 16 * TILE_STRIDE}};

TEST_EACH(every_pixel_has_one_place, COUNT_OF(sizes))
{
    const scene view = scene_around(0, 0, 1, sizes[row][0], sizes[row][1]);
    const renderer job = open_renderer(&view);
    uint64_t pixels = (uint64_t)view.width * view.height;
    int *visits = test_allocate(pixels, sizeof *visits);
    for (uint64_t place = 0; place < job.length; place++) {
        uint32_t x, y;
        locate(job.order, place, &x, &y);
        if (x < view.width && y < view.height)
            visits[(uint64_t)y * view.width + x]++;
    }
    for (uint64_t pixel = 0; pixel < pixels; pixel++)
        EXPECT(visits[pixel] == 1, "pixel %zu has %d places", (size_t)pixel, visits[pixel]);
}

static double orbit_length(const renderer *job, uint64_t place)
{
    uint32_t column, row, steps = 0;
    locate(job->order, place, &column, &row);
    double x0 = job->view.left + column * job->view.step, y0 = job->view.top - row * job->view.step;
    for (double x = 0, y = 0; steps < job->view.iterations && x * x + y * y <= 256; steps++) {
        double next = x * x - y * y + x0;
        y = 2 * x * y + y0;
        x = next;
    }
    return steps;
}

/* A sample of the pixels, a few from each tile, stands for all. */
static void expect_balance(double x, double y, double zoom)
{
    enum { MOST_DEVICES = 16, SAMPLING = 61 };
    const scene view = scene_around(x, y, zoom, 4096, 3072);
    const renderer job = open_renderer(&view);
    double work[MOST_DEVICES + 1][MOST_DEVICES] = {{0}};
    for (uint64_t place = 0; place < job.length; place += SAMPLING) {
        double steps = orbit_length(&job, place);
        for (uint64_t devices = 2; devices <= MOST_DEVICES; devices++)
            work[devices][place * devices / job.length] += steps;
    }
    for (int devices = 2; devices <= MOST_DEVICES; devices++)
        for (int one = 0; one < devices; one++)
            for (int other = 0; other < devices; other++)
                EXPECT(work[devices][one] < 1.1 * work[devices][other],
                       "of %d devices, number %d has %.3f times the work of number %d", devices,
                       one, work[devices][one] / work[devices][other], other);
}

TEST(devices_get_equal_work_within_a_tenth)
{
    expect_balance(SCENE_CENTER, 0, 1);
    expect_balance(-0.745, 0.186, 100);
    expect_balance(-0.1, 0.9, 5);
}
