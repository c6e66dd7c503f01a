/* z = a x + y in two ways: as a zip, and as a whole kernel. */
#include <skelter.h>
#include <stdio.h>

enum { LENGTH = 17000 };

static void by_zip(skl_context *context, double a, skl_vector *x, skl_vector *y, skl_vector *z)
{
    skl_function *daxpy;
    skl_function_create(context, "double daxpy(double x, double y, double a) { return a * x + y; }",
                        &daxpy);
    skl_zip(daxpy, x, y, SKL_ARGS(skl_real(a)), z);
}

/* One device starts 17024 work-items for 17000 elements, so the kernel must know where to stop. */
static void by_kernel(skl_context *context, double a, skl_vector *x, skl_vector *y, skl_vector *z)
{
    skl_function *daxpy;
    skl_function_create(context,
                        "__kernel void daxpy(double a, __global const double *x,\n"
                        "    __global const double *y, ulong n, __global double *z) {\n"
                        "    size_t i = get_global_id(0);\n"
                        "    if (i < n) z[i] = a * x[i] + y[i];\n"
                        "}",
                        &daxpy);
    skl_function_set_work_group(daxpy, 128);
    skl_launch(daxpy, z,
               SKL_ARGS(skl_real(a), skl_own(x), skl_own(y), skl_own_count(z), skl_own(z)));
}

static void print_total(skl_context *context, const char *name, skl_vector *z)
{
    static double values[LENGTH];
    double total = 0;
    skl_vector_read(z, 0, LENGTH, values);
    for (int i = 0; i < LENGTH; i++)
        total += values[i];
    if (skl_rank(context) == 0)
        printf("%s: the sum of z is %.0f\n", name, total);
}

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_vector *x, *y, *z;
    skl_vector_create(context, "double", LENGTH, &x);
    skl_vector_create_like(x, "double", &y);
    skl_vector_create_like(x, "double", &z);

    /* Each rank writes its own part of x. */
    skl_part part;
    skl_vector_acquire(x, SKL_WRITE, &part);
    for (uint64_t i = 0; i < part.count; i++)
        ((double *)part.data)[i] = (double)(part.first + i);
    skl_vector_release(x);
    skl_vector_fill(y, &(double){1}, sizeof(double));

    by_zip(context, 2, x, y, z);
    print_total(context, "zip", z);
    by_kernel(context, 4, x, y, z);
    print_total(context, "kernel", z);
    skl_finalize(context);
}
