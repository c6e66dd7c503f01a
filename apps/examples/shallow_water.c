/* A mound of water spreads over a periodic sea, by the scheme of Lax and Friedrichs. Depth and the
 * two momenta are separate vectors: one stencil has a window on each, and writes all three. A
 * step's only collective is the reduction that finds how long it may be. */
#include <inttypes.h>
#include <skelter.h>
#include <stdio.h>

enum { WIDTH = 96, HEIGHT = 48, CELLS = WIDTH * HEIGHT, STEPS = 60, FIELDS = 3 };

/* Cells are 1 m wide. */
#define GRAVITY "__constant double g = 9.81;\n"

static const char mound_source[] = "double mound(ulong i, uint width) {\n"
                                   "    double x = i % width - 30.0, y = i / width - 20.0;\n"
                                   "    return 1 + 1 / (1 + (x * x + y * y) / 25);\n"
                                   "}";

static const char speed_source[] =
    GRAVITY "double speed(double h, double hu, double hv) {\n"
            "    return fmax(fabs(hu), fabs(hv)) / h + sqrt(g * h);\n"
            "}";

/* A neighbour gives a quarter of its state, and half of what flows from it towards the centre. */
static const char advance_source[] = GRAVITY
    "typedef skl_window(double) field;\n"
    "double3 from(field h, field hu, field hv, int dx, int dy, double dt) {\n"
    "    double3 q = (double3)(skl_at(h, dx, dy), skl_at(hu, dx, dy), skl_at(hv, dx, dy));\n"
    "    double outwards = (dx * q.y + dy * q.z) / q.x, pressure = g * q.x * q.x / 2;\n"
    "    return q / 4 - dt / 2 * (outwards * q + pressure * (double3)(0, dx, dy));\n"
    "}\n"
    "double advance(field h, field hu, field hv, double dt,\n"
    "               __global double *next_hu, __global double *next_hv) {\n"
    "    double3 q = from(h, hu, hv, -1, 0, dt) + from(h, hu, hv, 1, 0, dt) +\n"
    "                from(h, hu, hv, 0, -1, dt) + from(h, hu, hv, 0, 1, dt);\n"
    "    *next_hu = q.y;\n"
    "    *next_hv = q.z;\n"
    "    return q.x;\n"
    "}";

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *mound, *speed, *advance, *faster;
    skl_function_create(context, mound_source, &mound);
    skl_function_create(context, speed_source, &speed);
    skl_function_create(context, advance_source, &advance);
    skl_operator_create(context, "double faster(double a, double b) { return fmax(a, b); }", "0",
                        &faster);

    /* h, hu and hv, for even and for odd steps. */
    skl_vector *states[2][FIELDS], *speeds[2], *cells;
    for (int odd = 0; odd < 2; odd++) {
        skl_vector **q = states[odd];
        for (int field = 0; field < FIELDS; field++)
            skl_vector_create(context, "double", CELLS, &q[field]);
        skl_zip_view(speed, q[0], q[1], SKL_ARGS(skl_each(q[2])), &speeds[odd]);
    }
    skl_index_view(context, CELLS, &cells);
    skl_map(mound, cells, SKL_ARGS(skl_int(WIDTH)), states[0][0]);

    const skl_axis axes[] = {{WIDTH, 1, SKL_PERIODIC}, {HEIGHT, 1, SKL_PERIODIC}};
    uint64_t before, after, sent;
    skl_counter(context, "collectives", &before);
    double time = 0, fastest;
    for (int step = 0; step < STEPS; step++) {
        skl_vector **q = states[step % 2], **next = states[1 - step % 2];
        skl_reduce(faster, speeds[step % 2], NULL, sizeof fastest, &fastest);
        double dt = 0.45 / fastest;
        skl_stencil(advance, q[0], 2, axes, NULL,
                    SKL_ARGS(skl_around(q[1]), skl_around(q[2]), skl_real(dt), skl_each(next[1]),
                             skl_each(next[2])),
                    next[0]);
        time += dt;
    }
    skl_counter(context, "collectives", &after);

    double gauge[FIELDS];
    for (int field = 0; field < FIELDS; field++)
        skl_vector_read(states[STEPS % 2][field], 33 * WIDTH + 45, 1, &gauge[field]);
    if (skl_rank(context) == 0)
        printf("after %.12f s, cell (45, 33) has h = %.12f hu = %.12f hv = %.12f\n", time, gauge[0],
               gauge[1], gauge[2]);
    skl_counter(context, "bytes_sent", &sent);
    printf("rank %d sent %" PRIu64 " bytes and made %" PRIu64 " collectives in %d steps\n",
           skl_rank(context), sent, after - before, STEPS);
    skl_finalize(context);
}
