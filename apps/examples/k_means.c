/* k-means: every device adds its points into its own copy of the sums, and the copies merge. */
#include <skelter.h>
#include <stdio.h>

enum { CLUSTERS = 3, POINTS = CLUSTERS * 41 * 41, ROUNDS = 5 };

/* Three squares of 41 x 41 points, around (20, 20), (120, 70) and (220, 220). */
static const char point_source[] =
    "int2 point(ulong i) {\n"
    "    int k = i % 3, place = i / 3;\n"
    "    return (int2)(100 * k + place % 41, 50 * k * k + place / 41);\n"
    "}";

/* A cluster has three sums: of x, of y and of ones. */
static const char assign_source[] =
    "void assign(int2 p, int clusters, __global const float2 *centres, __global int *sums) {\n"
    "    float2 at = convert_float2(p);\n"
    "    int best = 0;\n"
    "    for (int k = 1; k < clusters; k++)\n"
    "        if (distance(at, centres[k]) < distance(at, centres[best])) best = k;\n"
    "    atomic_add(&sums[3 * best], p.x);\n"
    "    atomic_add(&sums[3 * best + 1], p.y);\n"
    "    atomic_inc(&sums[3 * best + 2]);\n"
    "}";

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *point, *assign, *add;
    skl_function_create(context, point_source, &point);
    skl_function_create(context, assign_source, &assign);
    skl_operator_create(context, "int add(int x, int y) { return x + y; }", "0", &add);

    skl_vector *indices, *points, *centres, *sums;
    skl_index_view(context, POINTS, &indices);
    skl_map_view(point, indices, NULL, &points);
    skl_vector_create(context, "float2", CLUSTERS, &centres);
    skl_vector_distribute(centres, SKL_COPY);
    skl_vector_create(context, "int", 3UL * CLUSTERS, &sums);

    float means[CLUSTERS][2] = {{0, 0}, {50, 50}, {150, 150}};
    for (int round = 0; round < ROUNDS; round++) {
        skl_vector_write(centres, 0, CLUSTERS, means);
        skl_vector_fill(sums, &(int){0}, sizeof(int));
        skl_vector_accumulate(sums, add);
        skl_map(assign, points, SKL_ARGS(skl_int(CLUSTERS), skl_whole(centres), skl_whole(sums)),
                NULL);

        int merged[CLUSTERS][3];
        skl_vector_read(sums, 0, 3UL * CLUSTERS, merged);
        for (int k = 0; k < CLUSTERS; k++)
            for (int axis = 0; axis < 2 && merged[k][2] > 0; axis++)
                means[k][axis] = (float)merged[k][axis] / (float)merged[k][2];
    }

    for (int k = 0; k < CLUSTERS && skl_rank(context) == 0; k++)
        printf("(%g, %g)\n", means[k][0], means[k][1]);
    skl_finalize(context);
}
