/* CLBlast multiplies a matrix and a vector in Skelter's buffers, between two skeletons. */
#include <skelter_cl.h>

#include <clblast_c.h>
#include <stdio.h>

enum { ROWS = 1000, COLUMNS = 16 };

/* y = A x. An element of A is a whole row, so A and y are cut alike. */
static void multiply(skl_context *context, skl_vector *matrix, skl_vector *x, skl_vector *y)
{
    int devices = skl_local_device_count(context);
    skl_cl_part rows[devices], xs[devices], ys[devices];
    skl_cl_acquire(matrix, SKL_READ, rows);
    skl_cl_acquire(x, SKL_READ, xs);
    skl_cl_acquire(y, SKL_READ_WRITE, ys);
    for (int i = 0; i < devices; i++) {
        skl_cl_device device;
        skl_cl_get_device(context, i, &device);
        if (rows[i].count > 0 &&
            CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, rows[i].count, COLUMNS, 1,
                         rows[i].buffer, rows[i].offset * COLUMNS, COLUMNS, xs[i].buffer,
                         xs[i].offset, 1, 0, ys[i].buffer, ys[i].offset, 1, &device.queue,
                         NULL) != CLBlastSuccess) {
            fputs("CLBlastSgemv failed\n", stderr);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    skl_vector_release(matrix);
    skl_vector_release(x);
    skl_vector_release(y);
}

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *row, *sum;
    skl_function_create(context, "float16 row(ulong i) { return (float)i; }", &row);
    skl_operator_create(context, "float sum(float x, float y) { return x + y; }", "0", &sum);

    skl_vector *indices, *matrix, *x, *y;
    skl_index_view(context, ROWS, &indices);
    skl_vector_create(context, "float16", ROWS, &matrix);
    skl_vector_create_like(matrix, "float", &y);
    skl_vector_create(context, "float", COLUMNS, &x);
    skl_vector_distribute(x, SKL_COPY);
    skl_vector_fill(x, &(float){0.5F}, sizeof(float));

    float total;
    skl_map(row, indices, NULL, matrix);
    multiply(context, matrix, x, y);
    skl_reduce(sum, y, NULL, sizeof total, &total);
    if (skl_rank(context) == 0)
        printf("the sum of A x is %.0f\n", total);
    CLBlastClearCache();
    skl_finalize(context);
}
