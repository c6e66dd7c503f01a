/* A map with an additional argument: Listing 2 of the SkelCL paper. */
#include <skelter.h>
#include <stdio.h>

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);

    float values[] = {1, 2, 3, 4};
    skl_vector *input;
    skl_vector_create(context, "float", 4, &input);
    skl_vector_write(input, 0, 4, values);

    skl_function *scale;
    skl_function_create(context, "float scale(float x, float number) { return x * number; }",
                        &scale);
    skl_map(scale, input, SKL_ARGS(skl_real(5)), input);

    skl_vector_read(input, 0, 4, values);
    if (skl_rank(context) == 0)
        printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    skl_finalize(context);
}
