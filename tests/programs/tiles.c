/* The order of skelter-mandelbrot's pixels covers the picture, and shares out the work. */
#include "mandelbrot/render.h"
#include "support/harness.h"

enum { MAX_DEVICES = 16 };

static uint64_t part_length(tiling order)
{
    return (uint64_t)order.rounds * TILE_PIXELS;
}

TEST_EACH(every_pixel_has_one_place, MAX_DEVICES)
{
    enum { WIDTH = 333, HEIGHT = 77, PIXELS = WIDTH * HEIGHT };
    const scene view = scene_around(0, 0, 1, WIDTH, HEIGHT);
    const tiling order = tiling_of(&view, (uint32_t)row + 1);
    int *visits = test_allocate(PIXELS, sizeof *visits);
    for (uint64_t place = 0; place < order.devices * part_length(order); place++) {
        uint32_t x, y;
        locate(order, place, &x, &y);
        if (x < WIDTH && y < HEIGHT)
            visits[y * WIDTH + x]++;
    }
    for (int pixel = 0; pixel < PIXELS; pixel++)
        EXPECT(visits[pixel] == 1, "pixel %d has %d places", pixel, visits[pixel]);
}

static double orbit_length(const scene *view, uint32_t column, uint32_t line)
{
    uint32_t steps = 0;
    double x0 = view->left + column * view->step, y0 = view->top - line * view->step;
    for (double x = 0, y = 0; steps < view->iterations && x * x + y * y <= 256; steps++) {
        double next = x * x - y * y + x0;
        y = 2 * x * y + y0;
        x = next;
    }
    return steps;
}

/* The centre and the zoom. */
static const double views[][3] = {{SCENE_CENTER, 0, 1}, {-0.745, 0.186, 100}, {-0.1, 0.9, 5}};

/* Four pixels of each tile stand for all. */
TEST_EACH(devices_get_equal_work_within_a_tenth, COUNT_OF(views))
{
    enum { WIDTH = 4096, HEIGHT = 3072 };
    const scene view = scene_around(views[row][0], views[row][1], views[row][2], WIDTH, HEIGHT);
    double(*cost)[WIDTH / TILE_SIDE] = test_allocate(HEIGHT / TILE_SIDE + 1, sizeof *cost);
    for (uint32_t y = 0; y < HEIGHT; y += TILE_SIDE / 2)
        for (uint32_t x = 0; x < WIDTH; x += TILE_SIDE / 2)
            cost[y / TILE_SIDE][x / TILE_SIDE] += orbit_length(&view, x, y);

    for (uint32_t devices = 2; devices <= MAX_DEVICES; devices++) {
        const tiling order = tiling_of(&view, devices);
        double work[MAX_DEVICES] = {0};
        for (uint64_t place = 0; place < devices * part_length(order); place += TILE_PIXELS) {
            uint32_t x, y;
            locate(order, place, &x, &y);
            work[place / part_length(order)] += cost[y / TILE_SIDE][x / TILE_SIDE];
        }
        for (uint32_t one = 0; one < devices; one++)
            for (uint32_t other = 0; other < devices; other++)
                EXPECT(work[one] < 1.1 * work[other],
                       "of %u devices, number %u has %.3f times the work of number %u", devices,
                       one, work[one] / work[other], other);
    }
}
