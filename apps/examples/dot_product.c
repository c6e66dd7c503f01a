/* The dot product of two arrays that are spread over the ranks: Listing 1 of the SkelCL paper. */
#include <skelter.h>
#include <stdio.h>

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);

    float my_a[1000], my_b[1000];
    for (int i = 0; i < 1000; i++) {
        my_a[i] = (float)i;
        my_b[i] = (float)(skl_rank(context) + 1);
    }

    skl_function *mult, *sum;
    skl_function_create(context, "float mult(float x, float y) { return x * y; }", &mult);
    skl_operator_create(context, "float sum(float x, float y) { return x + y; }", "0", &sum);

    skl_vector *a, *b, *products;
    skl_vector_wrap(context, "float", my_a, 1000, &a);
    skl_vector_wrap(context, "float", my_b, 1000, &b);
    skl_zip_view(mult, a, b, NULL, &products);

    float dot;
    skl_reduce(sum, products, NULL, sizeof dot, &dot);
    if (skl_rank(context) == 0)
        printf("%.0f\n", dot);
    skl_finalize(context);
}
