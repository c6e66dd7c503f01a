/* Thrust and CUB at their best: data and scratch memory are ready on the device, offsets have 32
 * bits, and results for the host go straight into pinned memory. */
#include "arrays.h"

#include "cuda_device.cuh"
#include "patterns.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/functional>
#include <exception>
#include <new>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>

namespace
{

struct workload {
    array_task task;
    void *x, *y, *out, *scratch;
    size_t scratch_bytes;
    bool bulk;
    array_outcome *outcome; /* pinned, so the device can write to it */
};

template <typename T> __global__ void generate(int pattern, uint64_t length, T unit, T *data)
{
    uint64_t index = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index < length)
        data[index] = T(pattern_value(pattern, index, 0)) * unit;
}

bool create_input(const array_task &task, int pattern, void **data)
{
    BENCH_TRY(cuda_allocate(task.length * element_size(task.element), data));
    unsigned blocks = unsigned((task.length + 255) / 256);
    if (task.element == ELEMENT_UINT)
        generate<<<blocks, 256>>>(pattern, task.length, 1U, static_cast<unsigned *>(*data));
    else if (task.element == ELEMENT_FLOAT)
        generate<<<blocks, 256>>>(pattern, task.length, PATTERN_UNIT, static_cast<float *>(*data));
    else
        generate<<<blocks, 256>>>(pattern, task.length, double(PATTERN_UNIT),
                                  static_cast<double *>(*data));
    BENCH_CUDA(cudaGetLastError());
    BENCH_CUDA(cudaDeviceSynchronize());
    return true;
}

/* ---- Thrust ----------------------------------------------------------------------------- */

/* Thrust has no way to ask how much it needs; a reduction takes a value for each block. */
constexpr size_t thrust_scratch_bytes = size_t(16) << 20;

/* Hands out the scratch memory, so that no run pays for cudaMalloc. */
struct scratch_allocator {
    using value_type = char;
    char *next, *end;

    char *allocate(std::ptrdiff_t bytes)
    {
        if (bytes > end - next)
            throw std::bad_alloc();
        char *block = next;
        next += (bytes + 255) / 256 * 256;
        return block;
    }

    void deallocate(char *, size_t)
    {
    }
};

struct affine {
    float a;
    __host__ __device__ float operator()(float x) const
    {
        return a * x + 1;
    }
};

template <typename T> struct axpy {
    T a;
    __host__ __device__ T operator()(T x, T y) const
    {
        return a * x + y;
    }
};

/* Allows Thrust to stage the elements with bulk copies, where its version can. */
template <typename F> auto copyable(F function)
{
#if THRUST_VERSION >= 200800
    return cuda::proclaim_copyable_arguments(function);
#else
    return function;
#endif
}

template <typename T, typename F, typename... Second>
void thrust_transform(const workload &work, F function, Second... y)
{
    const T *x = static_cast<const T *>(work.x), *end = x + work.task.length;
    T *out = static_cast<T *>(work.out);
    if (work.bulk)
        thrust::transform(thrust::cuda::par_nosync, x, end, y..., out, copyable(function));
    else
        thrust::transform(thrust::cuda::par_nosync, x, end, y..., out, function);
}

void call_thrust(const workload &work)
{
    const float *x = static_cast<const float *>(work.x), *y = static_cast<const float *>(work.y);
    char *scratch = static_cast<char *>(work.scratch);
    scratch_allocator allocator{scratch, scratch + work.scratch_bytes};
    if (work.task.operation == OPERATION_DOT)
        work.outcome->scalar = thrust::inner_product(thrust::cuda::par_nosync(allocator), x,
                                                     x + work.task.length, y, 0.0F);
    else if (work.task.operation == OPERATION_MAP)
        thrust_transform<float>(work, affine{2});
    else if (work.task.element == ELEMENT_DOUBLE)
        thrust_transform<double>(work, axpy<double>{2}, static_cast<const double *>(work.y));
    else
        thrust_transform<float>(work, axpy<float>{2}, y);
}

bool run_thrust(void *state)
{
    const workload &work = *static_cast<workload *>(state);
    try {
        call_thrust(work);
    } catch (const std::exception &error) {
        cudaGetLastError();
        return bench_fail("Thrust: %s", error.what());
    }
    if (!yields_scalar(&work.task))
        BENCH_CUDA(cudaStreamSynchronize(nullptr));
    return true;
}

bool choose_bulk(const bench_side &side, workload &work)
{
    double plain = 0, bulk = 0;
    BENCH_TRY(bench_best_seconds(&side, &plain));
    work.bulk = true;
    BENCH_TRY(bench_best_seconds(&side, &bulk));
    work.bulk = bulk < plain;
    return true;
}

/* ---- CUB -------------------------------------------------------------------------------- */

struct odd {
    __host__ __device__ bool operator()(unsigned x) const
    {
        return (x & 1) != 0;
    }
};

/* While scratch is NULL, this only sets scratch_bytes. */
cudaError_t call_cub(workload &work)
{
    const unsigned *words = static_cast<const unsigned *>(work.x);
    const float *floats = static_cast<const float *>(work.x);
    unsigned *out = static_cast<unsigned *>(work.out);
    uint32_t length = uint32_t(work.task.length);
    size_t &bytes = work.scratch_bytes;
    switch (work.task.operation) {
    case OPERATION_REDUCE:
        return cub::DeviceReduce::Sum(work.scratch, bytes, floats, &work.outcome->scalar, length);
    case OPERATION_SCAN:
        if (work.task.element == ELEMENT_UINT)
            return cub::DeviceScan::ExclusiveSum(work.scratch, bytes, words, out, length);
        return cub::DeviceScan::ExclusiveSum(work.scratch, bytes, floats,
                                             static_cast<float *>(work.out), length);
    case OPERATION_FILTER:
        return cub::DeviceSelect::If(work.scratch, bytes, words, out, &work.outcome->length, length,
                                     odd{});
    case OPERATION_SORT:
        return cub::DeviceRadixSort::SortKeys(work.scratch, bytes, words, out, length);
    default:
        return cudaErrorNotSupported;
    }
}

bool run_cub(void *state)
{
    BENCH_CUDA(call_cub(*static_cast<workload *>(state)));
    BENCH_CUDA(cudaStreamSynchronize(nullptr));
    return true;
}

/* ---- Both ------------------------------------------------------------------------------- */

bool read_output(void *state, uint64_t first, uint64_t count, void *data)
{
    const workload &work = *static_cast<workload *>(state);
    size_t size = element_size(work.task.element);
    BENCH_CUDA(cudaMemcpy(data, static_cast<char *>(work.out) + first * size, count * size,
                          cudaMemcpyDeviceToHost));
    return true;
}

bool set_up(workload &work, bool thrust)
{
    const array_task &task = work.task;
    BENCH_CUDA(cudaMallocHost(&work.outcome, sizeof *work.outcome));
    BENCH_TRY(bench_defer(
        [](void *memory) { cuda_succeeded(cudaFreeHost(memory), "cudaFreeHost"); }, work.outcome));
    *work.outcome = {0, task.length};
    BENCH_TRY(create_input(task, task.x, &work.x));
    BENCH_TRY(task.y == PATTERN_NONE || create_input(task, task.y, &work.y));
    BENCH_TRY(yields_scalar(&task) ||
              cuda_allocate(task.length * element_size(task.element), &work.out));
    if (thrust)
        work.scratch_bytes = thrust_scratch_bytes;
    else
        BENCH_CUDA(call_cub(work));

    /* A null pointer would turn every run into a query. */
    work.scratch_bytes += 256;
    return cuda_allocate(work.scratch_bytes, &work.scratch);
}

} // namespace

bool cuda_array_peer(const char *device_name, const array_task *task, array_peer *peer)
{
    bool thrust = task->operation == OPERATION_MAP || task->operation == OPERATION_AXPY ||
                  task->operation == OPERATION_DOT;
    const char *name = thrust ? "thrust" : "cub";
    if (!bench_wants_peer(name) || task->length > UINT32_MAX)
        return true;
    BENCH_TRY(cuda_select(device_name));

    workload *work = static_cast<workload *>(bench_allocate(sizeof *work));
    BENCH_TRY(work);
    work->task = *task;
    BENCH_TRY(set_up(*work, thrust));
    *peer = {{name, thrust ? run_thrust : run_cub, nullptr, work}, work->outcome, read_output};
    return !thrust || yields_scalar(task) || choose_bulk(peer->side, *work);
}
