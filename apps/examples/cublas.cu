/* cuBLAS multiplies a matrix and a vector in Skelter's memory, between two skeletons. */
#include <skelter_cuda.h>

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <vector>

enum { ROWS = 1000, COLUMNS = 16 };

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "%s failed\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* y = A x. An element of A is a whole row, so A and y are cut alike. cuBLAS stores matrices by
 * columns, and therefore sees the transpose of A. */
static void multiply(skl_context *context, skl_vector *matrix, skl_vector *x, skl_vector *y)
{
    const int devices = skl_local_device_count(context);
    const float one = 1, zero = 0;
    std::vector<skl_cuda_part> rows(devices), xs(devices), ys(devices);
    skl_cuda_acquire(matrix, SKL_READ, rows.data());
    skl_cuda_acquire(x, SKL_READ, xs.data());
    skl_cuda_acquire(y, SKL_WRITE, ys.data());
    for (int i = 0; i < devices; i++) {
        int ordinal;
        cublasHandle_t blas;
        skl_cuda_get_device(context, i, &ordinal);
        require(cudaSetDevice(ordinal) == cudaSuccess, "cudaSetDevice");
        require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cublasCreate");
        cublasStatus_t status = cublasSgemv(
            blas, CUBLAS_OP_T, COLUMNS, (int)rows[i].count, &one, (const float *)rows[i].data,
            COLUMNS, (const float *)xs[i].data, 1, &zero, (float *)ys[i].data, 1);
        require(status == CUBLAS_STATUS_SUCCESS, "cublasSgemv");
        require(cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS, "cublasDestroy");
    }
    skl_vector_release(matrix); /* each release waits for CUDA's work */
    skl_vector_release(x);
    skl_vector_release(y);
}

int main()
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_cuda_init(context);
    skl_function *row, *sum;
    skl_function_create(context, "float16 row(ulong i) { return (float)i; }", &row);
    skl_operator_create(context, "float sum(float x, float y) { return x + y; }", "0", &sum);

    const float half = 0.5F;
    skl_vector *indices, *matrix, *x, *y;
    skl_index_view(context, ROWS, &indices);
    skl_vector_create(context, "float16", ROWS, &matrix);
    skl_vector_create_like(matrix, "float", &y);
    skl_vector_create(context, "float", COLUMNS, &x);
    skl_vector_distribute(x, SKL_COPY);
    skl_vector_fill(x, &half, sizeof half);

    float total;
    skl_map(row, indices, NULL, matrix);
    multiply(context, matrix, x, y);
    skl_reduce(sum, y, NULL, sizeof total, &total);
    if (skl_rank(context) == 0)
        printf("the sum of A x is %.0f\n", total);
    skl_finalize(context);
}
