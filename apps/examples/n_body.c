/* A ring of equal bodies turns under its own gravity: all-pairs. */
#include <math.h>
#include <skelter.h>
#include <stdio.h>
#include <string.h>

enum { BODIES = 12, STEPS = 100 };

/* A body is a float4: its position, and its mass in w. */
static const char pull_source[] = "float4 pull(float4 on, float4 by) {\n"
                                  "    float3 way = by.xyz - on.xyz;\n"
                                  "    float r = length(way);\n"
                                  "    return r > 0 ? (float4)(way * by.w / (r * r * r), 0) : 0;\n"
                                  "}";

int main(void)
{
    /* At this mass a ring of radius 1 keeps its size and turns by 1 radian in unit time. */
    float start[BODIES][4], speeds[BODIES][4], weight = 0;
    for (int i = 1; i < BODIES; i++)
        weight += 1 / (4 * sinf((float)(M_PI * i / BODIES)));
    for (int i = 0; i < BODIES; i++) {
        float x = (float)cos(2 * M_PI * i / BODIES), y = (float)sin(2 * M_PI * i / BODIES);
        memcpy(start[i], (float[]){x, y, 0, 1 / weight}, sizeof start[i]);
        memcpy(speeds[i], (float[]){-y, x, 0, 0}, sizeof speeds[i]);
    }

    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *pull, *sum, *advance;
    skl_function_create(context, pull_source, &pull);
    skl_operator_create(context, "float4 sum(float4 x, float4 y) { return x + y; }", "0", &sum);
    skl_function_create(
        context, "float4 advance(float4 x, float4 rate, float time) { return x + rate * time; }",
        &advance);

    skl_vector *bodies, *velocities, *accelerations;
    skl_vector_create(context, "float4", BODIES, &bodies);
    skl_vector_create(context, "float4", BODIES, &velocities);
    skl_vector_create(context, "float4", BODIES, &accelerations);
    skl_vector_write(bodies, 0, BODIES, start);
    skl_vector_write(velocities, 0, BODIES, speeds);

    /* Leapfrog: the velocities run half a step ahead of the positions. */
    const double time = 1.0 / STEPS;
    for (int step = 0; step < STEPS; step++) {
        skl_all_pairs(pull, sum, bodies, bodies, NULL, accelerations);
        skl_zip(advance, velocities, accelerations, SKL_ARGS(skl_real(step ? time : time / 2)),
                velocities);
        skl_zip(advance, bodies, velocities, SKL_ARGS(skl_real(time)), bodies);
    }

    float first[4];
    skl_vector_read(bodies, 0, 1, first);
    if (skl_rank(context) == 0)
        printf("the first body has gone from (1, 0) to (%.3f, %.3f)\n", first[0], first[1]);
    skl_finalize(context);
}
