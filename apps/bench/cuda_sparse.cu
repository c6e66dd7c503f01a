/* The peers of the sparse cases at their best: data, scratch memory and cuSPARSE's analysis are
 * ready on the device, and each takes the fastest of the forms that do its job. */
#include "sparse.h"

#include "cuda_device.cuh"
#include "cuda_scratch.cuh"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <dlfcn.h>
#include <exception>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/reduce.h>
#include <thrust/scatter.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#define HAS_CUSPARSE __has_include(<cusparse.h>)
#if HAS_CUSPARSE
#include <cusparse.h>
#endif

namespace
{

enum { FORMS = 2 };

struct workload {
    sparse_task task;
    int form;
    void *indices, *starts, *values, *x, *out, *scratch;
    size_t scratch_bytes;
    void *keys, *elements, *distinct; /* the first two are sorted */
    uint64_t *count;                  /* pinned */
    struct matrix *matrices;          /* one for each form */
};

template <typename T> T *as(void *memory)
{
    return static_cast<T *>(memory);
}

bool upload(const void *data, size_t bytes, void **memory)
{
    if (!data)
        return true;
    return cuda_allocate(bytes, memory) &&
           BENCH_CUDA_OK(cudaMemcpy(*memory, data, bytes, cudaMemcpyHostToDevice));
}

/* ---- Gather, scatter and runs ----------------------------------------------------------- */

struct element_at {
    const float *x;
    __host__ __device__ float operator()(unsigned index) const
    {
        return x[index];
    }
};

void permute(const workload &work)
{
    const unsigned *indices = as<unsigned>(work.indices);
    const float *x = as<float>(work.x);
    float *out = as<float>(work.out);
    uint64_t length = work.task.positions;
    if (work.task.operation == SPARSE_SCATTER)
        thrust::scatter(thrust::cuda::par_nosync, x, x + length, indices, out);
    else if (work.form == 0)
        thrust::gather(thrust::cuda::par_nosync, indices, indices + length, x, out);
    else
        thrust::transform(thrust::cuda::par_nosync, indices, indices + length, out, element_at{x});
}

/* While scratch is NULL, this and the next only set bytes. */
template <typename Offset> cudaError_t sum_runs(const workload &work, size_t &bytes)
{
    const Offset *starts = as<Offset>(work.starts);
    return cub::DeviceSegmentedReduce::Sum(work.scratch, bytes, as<const float>(work.x),
                                           as<float>(work.out), int(work.task.out_length), starts,
                                           starts + 1);
}

/* ---- Keys ------------------------------------------------------------------------------- */

struct add {
    __host__ __device__ float operator()(float a, float b) const
    {
        return a + b;
    }
};

cudaError_t sum_keys_with_cub(const workload &work, size_t &bytes)
{
    size_t sorting = bytes, summing = bytes, length = work.task.positions;
    cudaError_t code = cub::DeviceRadixSort::SortPairs(
        work.scratch, sorting, as<const unsigned>(work.indices), as<unsigned>(work.keys),
        as<const float>(work.x), as<float>(work.elements), length);
    if (code == cudaSuccess)
        code = cub::DeviceReduce::ReduceByKey(
            work.scratch, summing, as<const unsigned>(work.keys), as<unsigned>(work.distinct),
            as<const float>(work.elements), as<float>(work.out), work.count, add{}, int(length));
    bytes = std::max(sorting, summing);
    return code;
}

/* Thrust sorts in place. Putting its input back is not timed, though Skelter keeps its own. */
bool restore_keys(void *state)
{
    const workload &work = *static_cast<workload *>(state);
    size_t bytes = work.task.positions * sizeof(float);
    return BENCH_CUDA_OK(cudaMemcpy(work.keys, work.indices, bytes, cudaMemcpyDeviceToDevice)) &&
           BENCH_CUDA_OK(cudaMemcpy(work.elements, work.x, bytes, cudaMemcpyDeviceToDevice)) &&
           BENCH_CUDA_OK(cudaDeviceSynchronize());
}

void sum_keys_with_thrust(const workload &work)
{
    unsigned *keys = as<unsigned>(work.keys), *end = keys + work.task.positions;
    float *elements = as<float>(work.elements);
    char *scratch = as<char>(work.scratch);
    scratch_allocator sorting{scratch, scratch + work.scratch_bytes}, summing = sorting;
    thrust::sort_by_key(thrust::cuda::par_nosync(sorting), keys, end, elements);
    thrust::reduce_by_key(thrust::cuda::par_nosync(summing), keys, end, elements,
                          as<unsigned>(work.distinct), as<float>(work.out));
}

bool set_up_keys(workload &work)
{
    size_t bytes = work.task.positions * sizeof(float);
    if (!cuda_allocate(bytes, &work.keys) || !cuda_allocate(bytes, &work.elements) ||
        !cuda_allocate(bytes, &work.distinct) ||
        !BENCH_CUDA_OK(cudaMallocHost(&work.count, sizeof *work.count)) ||
        !bench_defer([](void *memory) { cuda_ok(cudaFreeHost(memory), "cudaFreeHost"); },
                     work.count) ||
        !BENCH_CUDA_OK(sum_keys_with_cub(work, work.scratch_bytes)))
        return false;
    work.scratch_bytes += 2 * bytes + thrust_scratch_bytes;
    return true;
}

/* ---- cuSPARSE, which is loaded only when it is wanted ------------------------------------ */

#if HAS_CUSPARSE

void *cusparse_library()
{
    char name[32];
    (void)snprintf(name, sizeof name, "libcusparse.so.%d", CUSPARSE_VER_MAJOR);
    static void *library = dlopen(name, RTLD_NOW);
    return library;
}

template <typename Function, typename... Arguments>
bool call_cusparse(const char *name, Arguments... arguments)
{
    Function *function = reinterpret_cast<Function *>(dlsym(cusparse_library(), name));
    int status = function ? int(function(arguments...)) : -1;
    return status == CUSPARSE_STATUS_SUCCESS || bench_fail("status %d from %s", status, name);
}
#define CUSPARSE(name, ...) call_cusparse<decltype(name)>(#name, __VA_ARGS__)

struct matrix {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t entries;
    cusparseDnVecDescr_t x, y;
    cusparseSpMVAlg_t algorithm;
    void *scratch;
    decltype(cusparseSpMV) *multiply; /* looked up once, so that no run pays for that */
};

const double one = 1, zero = 0;
#define PRODUCT(of)                                                                           \
    (of).handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (of).entries, (of).x, &zero, (of).y, \
        CUDA_R_64F, (of).algorithm

void destroy_matrix(void *resource)
{
    const matrix &destroyed = *static_cast<matrix *>(resource);
    (void)(CUSPARSE(cusparseDestroySpMat, destroyed.entries) &&
           CUSPARSE(cusparseDestroyDnVec, destroyed.x) &&
           CUSPARSE(cusparseDestroyDnVec, destroyed.y) &&
           CUSPARSE(cusparseDestroy, destroyed.handle));
}

bool create_matrix(const workload &work, matrix &made)
{
    int64_t rows = int64_t(work.task.out_length);
    size_t bytes = 0;
    if (!CUSPARSE(cusparseCreate, &made.handle) ||
        !CUSPARSE(cusparseCreateCsr, &made.entries, rows, rows, int64_t(work.task.positions),
                  work.starts, work.indices, work.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                  CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F) ||
        !CUSPARSE(cusparseCreateDnVec, &made.x, rows, work.x, CUDA_R_64F) ||
        !CUSPARSE(cusparseCreateDnVec, &made.y, rows, work.out, CUDA_R_64F) ||
        !bench_defer(destroy_matrix, &made) ||
        !CUSPARSE(cusparseSpMV_bufferSize, PRODUCT(made), &bytes) ||
        !cuda_allocate(bytes + 1, &made.scratch))
        return false;
#if CUSPARSE_VERSION >= 12300
    if (!CUSPARSE(cusparseSpMV_preprocess, PRODUCT(made), made.scratch))
        return false;
#endif
    made.multiply =
        reinterpret_cast<decltype(made.multiply)>(dlsym(cusparse_library(), "cusparseSpMV"));
    return made.multiply || bench_fail("cuSPARSE has no cusparseSpMV");
}

bool set_up_matrices(workload &work)
{
    int version = 0;
    work.matrices = static_cast<matrix *>(bench_allocate(FORMS * sizeof(matrix)));
    if (!work.matrices)
        return false;
    work.matrices[0].algorithm = CUSPARSE_SPMV_CSR_ALG1;
    work.matrices[1].algorithm = CUSPARSE_SPMV_CSR_ALG2;
    if (!create_matrix(work, work.matrices[0]) || !create_matrix(work, work.matrices[1]) ||
        !CUSPARSE(cusparseGetVersion, work.matrices[0].handle, &version))
        return false;
    bench_note_version("cusparse", "cuSPARSE %d.%d.%d", version / 1000, version / 100 % 10,
                       version % 100);
    return true;
}

bool multiply(const workload &work)
{
    const matrix &chosen = work.matrices[work.form];
    return chosen.multiply(PRODUCT(chosen), chosen.scratch) == CUSPARSE_STATUS_SUCCESS ||
           bench_fail("cusparseSpMV failed");
}

#else

void *cusparse_library()
{
    return nullptr;
}

bool set_up_matrices(workload &)
{
    return false;
}

bool multiply(const workload &)
{
    return false;
}

#endif

/* ---- All -------------------------------------------------------------------------------- */

bool enqueue_peer(const workload &work)
{
    size_t bytes = work.scratch_bytes;
    if (work.task.operation == SPARSE_PRODUCT)
        return multiply(work);
    if (work.task.operation == SPARSE_RUNS)
        return BENCH_CUDA_OK(work.form == 0 ? sum_runs<int>(work, bytes)
                                            : sum_runs<unsigned>(work, bytes));
    if (work.task.operation != SPARSE_KEYS)
        permute(work);
    else if (work.form == 0)
        sum_keys_with_thrust(work);
    else
        return BENCH_CUDA_OK(sum_keys_with_cub(work, bytes));
    return true;
}

bool call_peer(const workload &work)
{
    return enqueue_peer(work) && BENCH_CUDA_OK(cudaStreamSynchronize(nullptr));
}

bool run_peer(void *state)
{
    try {
        return call_peer(*static_cast<workload *>(state));
    } catch (const std::exception &error) {
        cudaGetLastError();
        return bench_fail("Thrust: %s", error.what());
    }
}

bool set_up(workload &work)
{
    const sparse_task &task = work.task;
    size_t size = sparse_element_size(&task);
    if (!upload(task.indices, task.positions * sizeof *task.indices, &work.indices) ||
        !upload(task.starts, (task.out_length + 1) * sizeof *task.starts, &work.starts) ||
        !upload(task.values, task.positions * sizeof *task.values, &work.values) ||
        !upload(task.x, task.x_length * size, &work.x) ||
        !cuda_allocate(task.out_length * size, &work.out))
        return false;
    if (task.operation == SPARSE_PRODUCT)
        return set_up_matrices(work);
    if (task.operation == SPARSE_RUNS && !BENCH_CUDA_OK(sum_runs<int>(work, work.scratch_bytes)))
        return false;
    if (task.operation == SPARSE_KEYS && !set_up_keys(work))
        return false;
    return cuda_allocate(work.scratch_bytes + 1, &work.scratch);
}

template <typename T> bool check_result(const workload &work, const char *name)
{
    uint64_t length = work.task.out_length;
    T *found = static_cast<T *>(bench_allocate(length * sizeof(T)));
    if (!found)
        return false;
    return BENCH_CUDA_OK(cudaMemcpy(found, work.out, length * sizeof(T), cudaMemcpyDeviceToHost)) &&
           bench_check(
               std::equal(found, found + length, static_cast<const T *>(work.task.expected)),
               "%s's result is wrong", name);
}

/* By sparse_operation. */
const struct {
    const char *name, *forms[FORMS];
} peers[] = {{"thrust", {"gather", "transform"}},
             {"thrust", {"scatter"}},
             {"cusparse", {"CSR_ALG1", "CSR_ALG2"}},
             {"cub", {"signed offsets", "unsigned offsets"}},
             {"thrust", {"sort_by_key, reduce_by_key", "CUB's SortPairs, ReduceByKey"}}};

} // namespace

bool cuda_sparse_peer(const char *device_name, const sparse_task *task, bench_side *side)
{
    const auto &peer = peers[task->operation];
    if (!bench_wants_peer(peer.name) || (task->operation == SPARSE_PRODUCT && !cusparse_library()))
        return true;
    if (!cuda_select(device_name))
        return false;
    workload *work = static_cast<workload *>(bench_allocate(sizeof *work));
    if (!work)
        return false;
    work->task = *task;
    if (!set_up(*work))
        return false;
    *side = {peer.name, run_peer, task->operation == SPARSE_KEYS ? restore_keys : nullptr, work};
    if (!bench_choose_form(side, &work->form, 0, peer.forms[1] ? 1 : 0, peer.forms))
        return false;
    if (side->prepare && !side->prepare(work))
        return false;
    if (!run_peer(work))
        return false;
    return task->operation == SPARSE_PRODUCT ? check_result<double>(*work, peer.name)
                                             : check_result<float>(*work, peer.name);
}
