/* Two beams of electrons pass through each other on a periodic line, against a fixed background of
 * ions. A step deposits their charge on the cells' edges, sums it to the field in each cell,
 * gathers that field, pushes the particles, and moves each to the device that holds its new cell.
 * Cells have a width of 1, and the plasma frequency is 1. */
#include <inttypes.h>
#include <skelter.h>
#include <stdio.h>

enum { CELLS = 64, PER_CELL = 128, PARTICLES = CELLS * PER_CELL, STEPS = 20 };

SKL_STRUCT(particle, { double x, v; });

static const char place_source[] = "particle place(ulong i, double per_cell, double cells) {\n"
                                   "    double x = (i + 0.5) / per_cell;\n"
                                   "    x += 0.3 * sin(2 * M_PI * x / cells);\n"
                                   "    return (particle){x, i % 2 ? 5 : -5};\n"
                                   "}";

/* A particle shares its charge between the left and the right edge of its cell. */
static const char shares_source[] = "double2 shares(particle p) {\n"
                                    "    double right = p.x - floor(p.x);\n"
                                    "    return (double2)(1 - right, right);\n"
                                    "}";
static const char charge_source[] =
    "double charge(skl_window(double2) cell, double per_cell) {\n"
    "    return 1 - (skl_at(cell, -1).y + skl_at(cell, 0).x) / per_cell;\n"
    "}";

/* Rounding can leave a particle at the very end of the line, which is its start. */
static const char push_source[] =
    "particle push(particle p, double field, double mean, double dt, double cells) {\n"
    "    double v = p.v - (field - mean) * dt, x = p.x + v * dt;\n"
    "    x -= cells * floor(x / cells);\n"
    "    return (particle){x < cells ? x : 0, v};\n"
    "}";

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    SKL_DEFINE(context, particle);
    skl_function *place, *cell, *shares, *charge, *push, *energy, *add, *add_both;
    skl_function_create(context, place_source, &place);
    skl_function_create(context, "int cell(particle p) { return floor(p.x); }", &cell);
    skl_function_create(context, shares_source, &shares);
    skl_function_create(context, charge_source, &charge);
    skl_function_create(context, push_source, &push);
    skl_function_create(context, "double energy(particle p) { return p.v * p.v / 2; }", &energy);
    skl_operator_create(context, "double f(double a, double b) { return a + b; }", "0", &add);
    skl_operator_create(context, "double2 f(double2 a, double2 b) { return a + b; }", "0",
                        &add_both);

    skl_vector *numbers, *placed, *particles, *deposits, *field;
    skl_vector_create(context, "double2", CELLS, &deposits);
    skl_vector_create(context, "double", CELLS, &field);
    skl_index_view(context, PARTICLES, &numbers);
    skl_map_view(place, numbers, SKL_ARGS(skl_int(PER_CELL), skl_int(CELLS)), &placed);
    skl_migrate(cell, placed, NULL, field, &particles);

    for (int step = 0; step < STEPS; step++) {
        skl_vector *cells, *weights, *felt, *moved;
        skl_pattern *in_cell;
        skl_map_view(cell, particles, NULL, &cells);
        skl_pattern_create(cells, field, &in_cell);
        skl_map_view(shares, particles, NULL, &weights);
        skl_reduce_by_index(add_both, in_cell, weights, NULL, deposits);

        /* Gauss's law gives the field but for a constant, and its mean is 0. */
        double sum;
        skl_stencil(charge, deposits, 1, &(skl_axis){CELLS, 1, SKL_PERIODIC}, NULL,
                    SKL_ARGS(skl_int(PER_CELL)), field);
        skl_scan_inclusive(add, field, NULL, field);
        skl_reduce(add, field, NULL, sizeof sum, &sum);

        skl_gather_view(in_cell, field, &felt);
        skl_zip(push, particles, felt,
                SKL_ARGS(skl_real(sum / CELLS), skl_real(0.2), skl_int(CELLS)), particles);
        skl_migrate(cell, particles, NULL, field, &moved);

        skl_pattern_destroy(in_cell);
        skl_vector *done[] = {cells, weights, felt, particles};
        for (int i = 0; i < 4; i++)
            skl_vector_destroy(done[i]);
        particles = moved;
    }

    skl_vector *energies;
    double kinetic, ends[2];
    uint64_t sent;
    skl_map_view(energy, particles, NULL, &energies);
    skl_reduce(add, energies, NULL, sizeof kinetic, &kinetic);
    skl_vector_read(field, 0, 1, &ends[0]);
    skl_vector_read(field, CELLS / 4, 1, &ends[1]);
    skl_counter(context, "bytes_sent", &sent);
    if (skl_rank(context) == 0)
        printf("%" PRIu64 " particles, mean energy %.12f, field rises by %.12f over a quarter\n",
               skl_vector_length(particles), kinetic / PARTICLES, ends[1] - ends[0]);
    printf("rank %d sent %" PRIu64 " bytes\n", skl_rank(context), sent);
    skl_finalize(context);
}
