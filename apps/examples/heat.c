/* Heat leaves a square plate whose rim is kept at 0: a stencil. */
#include <math.h>
#include <skelter.h>
#include <stdio.h>

enum { SIDE = 63, CELLS = SIDE * SIDE, STEPS = 200 };

static const char diffuse_source[] =
    "float diffuse(skl_window w, float rate) {\n"
    "    float around = skl_at(w, -1, 0, 0) + skl_at(w, 1, 0, 0) +\n"
    "                   skl_at(w, 0, -1, 0) + skl_at(w, 0, 1, 0);\n"
    "    return skl_at(w, 0, 0, 0) + rate * (around - 4 * skl_at(w, 0, 0, 0));\n"
    "}";

static double arch(uint64_t place)
{
    return sin(M_PI * (double)(place + 1) / (SIDE + 1));
}

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *diffuse;
    skl_function_create(context, diffuse_source, &diffuse);
    skl_vector *plates[2];
    skl_vector_create(context, "float", CELLS, &plates[0]);
    skl_vector_create(context, "float", CELLS, &plates[1]);

    skl_part part;
    skl_vector_acquire(plates[0], SKL_WRITE, &part);
    for (uint64_t i = 0, cell = part.first; i < part.count; i++, cell++)
        ((float *)part.data)[i] = (float)(100 * arch(cell % SIDE) * arch(cell / SIDE));
    skl_vector_release(plates[0]);

    const skl_axis axes[] = {{SIDE, 1, SKL_CONSTANT}, {SIDE, 1, SKL_CONSTANT}};
    for (int step = 0; step < STEPS; step++)
        skl_stencil(diffuse, plates[step % 2], 2, axes, "0", SKL_ARGS(skl_real(0.2)),
                    plates[1 - step % 2]);

    float centre;
    skl_vector_read(plates[STEPS % 2], CELLS / 2, 1, &centre);
    if (skl_rank(context) == 0)
        printf("the centre has cooled from 100 to %.2f\n", centre);
    skl_finalize(context);
}
