/* NAS MG, class S: four multigrid V-cycles on Poisson's equation in a periodic cube of 32^3 cells.
 * Stencils smooth, and resampling moves between the levels. */
#include <inttypes.h>
#include <math.h>
#include <skelter.h>
#include <stdio.h>
#include <stdlib.h>

enum { FINEST = 5, CYCLES = 4, CHARGES = 10 }; /* level k has 2^k cells on a side */

/* An operator has four weights: for the centre, and for its neighbours across a face, an edge and a
 * corner. */
static const double minus_laplacian[4] = {8.0 / 3, 0, -1.0 / 6, -1.0 / 12};
static const double smoother[4] = {-3.0 / 8, 1.0 / 32, -1.0 / 64, 0};
static const double restriction[4] = {1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16};

static const char add_weighted_source[] =
    "double add_weighted(skl_window(double) w, double sum, double4 by) {\n"
    "    double shells[4] = {0};\n"
    "    #pragma unroll\n"
    "    for (int k = 0; k < 27; k++) {\n"
    "        int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;\n"
    "        shells[dx * dx + dy * dy + dz * dz] += skl_at(w, dx, dy, dz);\n"
    "    }\n"
    "    return sum + by.x * shells[0] + by.y * shells[1] + by.z * shells[2] + by.w * shells[3];\n"
    "}";

/* Along each axis, an odd cell lies on a coarse one, and an even cell between that and the next. */
static const char add_interpolated_source[] =
    "double add_interpolated(skl_window(double) w, double sum) {\n"
    "    int x = ~skl_position(w, 0) & 1, y = ~skl_position(w, 1) & 1, z = ~skl_position(w, 2) & "
    "1;\n"
    "    return sum + (skl_at(w, 0, 0, 0) + skl_at(w, x, 0, 0) + skl_at(w, 0, y, 0) +\n"
    "                  skl_at(w, x, y, 0) + skl_at(w, 0, 0, z) + skl_at(w, x, 0, z) +\n"
    "                  skl_at(w, 0, y, z) + skl_at(w, x, y, z)) / 8;\n"
    "}";

/* Cell i draws the number 314159265 (5^13)^(i + 1) modulo 2^46. It comes with its complement, which
 * is largest where the number is smallest. */
#define DRAW                                         \
    "ulong2 draw(ulong i) {\n"                       \
    "    ulong x = 314159265, power = 1220703125;\n" \
    "    for (i++; i > 0; i /= 2, power *= power)\n" \
    "        x *= i % 2 ? power : 1;\n"              \
    "    return (ulong2)(x, ~x) % (1UL << 46);\n"    \
    "}\n"
static const char below_source[] =
    DRAW "ulong2 below(ulong i, ulong2 limit) { return draw(i) < limit ? draw(i) : 0; }";
static const char charge_source[] =
    DRAW "double charge(ulong i, ulong2 limit) {\n"
         "    return (draw(i).x >= limit.x) - (draw(i).y >= limit.y);\n"
         "}";

static skl_context *context;
static skl_function *add_weighted, *add_interpolated;
static skl_vector *u[FINEST + 1], *r[FINEST + 1], *v; /* corrections, residuals, charges */
static skl_axis axes[FINEST + 1][3];
static skl_scale from_finer[FINEST + 1][3], from_coarser[FINEST + 1][3];

/* Each device gets whole planes, so that a halo is one plane. */
static skl_vector *create_cube(uint64_t side)
{
    uint64_t devices = (uint64_t)skl_device_count(context);
    uint64_t *cuts = malloc((devices + 1) * sizeof *cuts);
    for (uint64_t d = 0; cuts && d <= devices; d++)
        cuts[d] = side * d / devices * side * side;
    skl_vector *created;
    skl_vector_create_cut(context, "double", cuts, &created);
    free(cuts);
    return created;
}

static void create_levels(void)
{
    for (int k = 1; k <= FINEST; k++) {
        uint64_t side = UINT64_C(1) << k;
        u[k] = create_cube(side);
        r[k] = create_cube(side);
        for (int axis = 0; axis < 3; axis++) {
            axes[k][axis] = (skl_axis){side, 1, SKL_PERIODIC};
            from_finer[k][axis] = (skl_scale){side, .step = 2, .offset = 1, .repeat = 1};
            from_coarser[k][axis] = (skl_scale){side, .step = 1, .offset = -1, .repeat = 2};
        }
    }
    skl_vector_create_like(r[FINEST], "double", &v);
}

/* The arguments of add_weighted: the vector that its result is added to, and an operator's
 * weights. */
#define PLUS(sum, weights) SKL_ARGS(skl_each(sum), skl_value(weights, sizeof(weights)))

/* The ten cells with the largest numbers get 1, and the ten with the smallest -1. Each reduction
 * finds the next largest and the next smallest number beyond `limit`. */
static void place_charges(void)
{
    skl_function *below, *larger, *charge;
    skl_function_create(context, below_source, &below);
    skl_function_create(context, charge_source, &charge);
    skl_operator_create(context, "ulong2 larger(ulong2 a, ulong2 b) { return max(a, b); }", "0",
                        &larger);
    skl_vector *cells, *candidates;
    skl_index_view_like(v, &cells);
    uint64_t limit[2] = {UINT64_MAX, UINT64_MAX};
    for (int found = 0; found < CHARGES; found++) {
        skl_map_view(below, cells, SKL_ARGS(skl_value(limit, sizeof limit)), &candidates);
        skl_reduce(larger, candidates, NULL, sizeof limit, limit);
        skl_vector_destroy(candidates);
    }
    skl_map(charge, cells, SKL_ARGS(skl_value(limit, sizeof limit)), v);
}

static void run_v_cycle(void)
{
    const double zero = 0;
    for (int k = FINEST - 1; k >= 1; k--) {
        skl_vector_fill(u[k], &zero, sizeof zero);
        skl_resample(add_weighted, r[k + 1], 3, axes[k + 1], from_finer[k], NULL,
                     PLUS(u[k], restriction), r[k]);
    }
    for (int k = 1; k <= FINEST; k++) {
        if (k > 1) {
            skl_resample(add_interpolated, u[k - 1], 3, axes[k - 1], from_coarser[k], NULL,
                         SKL_ARGS(skl_each(u[k])), u[k]);
            skl_stencil(add_weighted, u[k], 3, axes[k], NULL,
                        PLUS(k == FINEST ? v : r[k], minus_laplacian), r[k]);
        }
        skl_stencil(add_weighted, r[k], 3, axes[k], NULL, PLUS(u[k], smoother), u[k]);
    }
    skl_stencil(add_weighted, u[FINEST], 3, axes[FINEST], NULL, PLUS(v, minus_laplacian),
                r[FINEST]);
}

static double norm_of(skl_vector *x)
{
    skl_function *square, *add;
    skl_function_create(context, "double square(double x) { return x * x; }", &square);
    skl_operator_create(context, "double add(double x, double y) { return x + y; }", "0", &add);
    skl_vector *squares;
    skl_map_view(square, x, NULL, &squares);
    double sum;
    skl_reduce(add, squares, NULL, sizeof sum, &sum);
    return sqrt(sum / (double)skl_vector_length(x));
}

int main(void)
{
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function_create(context, add_weighted_source, &add_weighted);
    skl_function_create(context, add_interpolated_source, &add_interpolated);
    create_levels();
    place_charges();

    skl_vector_copy(v, r[FINEST]); /* u starts at 0 */
    for (int cycle = 0; cycle < CYCLES; cycle++)
        run_v_cycle();

    double norm = norm_of(r[FINEST]);
    if (skl_rank(context) == 0)
        printf("the residual's norm is %.12e\n", norm);
    uint64_t sent, held;
    skl_counter(context, "bytes_sent", &sent);
    skl_counter(context, "peak_device_bytes", &held);
    printf("rank %d sent %" PRIu64 " bytes and held %" PRIu64 "\n", skl_rank(context), sent, held);
    skl_finalize(context);
}
