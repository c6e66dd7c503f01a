/* Thrust and CUB at their best: data and scratch memory are ready on the device, results for the
 * host go straight into pinned memory, and each case takes the fastest of the forms that do its
 * job. A sort in a cub::DoubleBuffer is not among them, as it overwrites its input. */
#include "arrays.h"

#include "cuda_device.cuh"
#include "cuda_scratch.cuh"
#include "patterns.h"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/functional>
#include <exception>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/transform.h>

#define HAS_DEVICE_TRANSFORM (CUB_VERSION >= 200800)
#if HAS_DEVICE_TRANSFORM
#include <cub/device/device_transform.cuh>
#endif

namespace
{

/* CUB picks its kernels and their tuning by the width of the count. Thrust runs on CUB, and picks
 * that width by itself; so its cases also call CUB directly. */
enum { CUB_32, CUB_64, THRUST, THRUST_BULK, FORM_COUNT };
const char *const form_names[FORM_COUNT] = {"CUB, 32-bit count", "CUB, 64-bit count", "plain call",
                                            "copyable arguments"};

struct workload {
    array_task task;
    void *x, *y, *out, *scratch;
    size_t scratch_bytes;
    int form;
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
    if (!cuda_allocate(task.length * element_size(task.element), data))
        return false;
    unsigned blocks = unsigned((task.length + 255) / 256);
    if (task.element == ELEMENT_UINT)
        generate<<<blocks, 256>>>(pattern, task.length, 1U, static_cast<unsigned *>(*data));
    else if (task.element == ELEMENT_FLOAT)
        generate<<<blocks, 256>>>(pattern, task.length, PATTERN_UNIT, static_cast<float *>(*data));
    else
        generate<<<blocks, 256>>>(pattern, task.length, double(PATTERN_UNIT),
                                  static_cast<double *>(*data));
    return BENCH_CUDA_OK(cudaGetLastError()) && BENCH_CUDA_OK(cudaDeviceSynchronize());
}

/* ---- Thrust ----------------------------------------------------------------------------- */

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

template <typename T, typename F, typename... Second>
cudaError_t transform(const workload &work, F function, Second... y)
{
    uint64_t length = work.task.length;
    const T *x = static_cast<const T *>(work.x);
    T *out = static_cast<T *>(work.out);
#if HAS_DEVICE_TRANSFORM
    auto inputs = cuda::std::make_tuple(x, y...);
    auto copyable = cuda::proclaim_copyable_arguments(function); /* allows bulk copies */
    if (work.form == CUB_32)
        return cub::DeviceTransform::Transform(inputs, out, int32_t(length), copyable);
    if (work.form == CUB_64)
        return cub::DeviceTransform::Transform(inputs, out, int64_t(length), copyable);
    if (work.form == THRUST_BULK) {
        thrust::transform(thrust::cuda::par_nosync, x, x + length, y..., out, copyable);
        return cudaSuccess;
    }
#endif
    thrust::transform(thrust::cuda::par_nosync, x, x + length, y..., out, function);
    return cudaSuccess;
}

cudaError_t call_transform(const workload &work)
{
    if (work.task.operation == OPERATION_MAP)
        return transform<float>(work, affine{2});
    if (work.task.element == ELEMENT_DOUBLE)
        return transform<double>(work, axpy<double>{2}, static_cast<const double *>(work.y));
    return transform<float>(work, axpy<float>{2}, static_cast<const float *>(work.y));
}

float inner_product(const workload &work)
{
    const float *x = static_cast<const float *>(work.x), *y = static_cast<const float *>(work.y);
    char *scratch = static_cast<char *>(work.scratch);
    scratch_allocator allocator{scratch, scratch + work.scratch_bytes};
    return thrust::inner_product(thrust::cuda::par_nosync(allocator), x, x + work.task.length, y,
                                 0.0F);
}

/* ---- CUB -------------------------------------------------------------------------------- */

struct odd {
    __host__ __device__ bool operator()(unsigned x) const
    {
        return (x & 1) != 0;
    }
};

struct product_at {
    const float *x, *y;
    template <typename Count> __host__ __device__ float operator()(Count index) const
    {
        return x[index] * y[index];
    }
};

/* While scratch is NULL, this only sets bytes. */
template <typename Count> cudaError_t call_cub(const workload &work, size_t &bytes)
{
    const unsigned *words = static_cast<const unsigned *>(work.x);
    const float *floats = static_cast<const float *>(work.x);
    unsigned *out = static_cast<unsigned *>(work.out);
    Count length = Count(work.task.length);
    switch (work.task.operation) {
    case OPERATION_REDUCE:
        return cub::DeviceReduce::Sum(work.scratch, bytes, floats, &work.outcome->scalar, length);
    case OPERATION_DOT: {
        auto products =
            thrust::make_transform_iterator(thrust::counting_iterator<Count>(0),
                                            product_at{floats, static_cast<const float *>(work.y)});
        return cub::DeviceReduce::Sum(work.scratch, bytes, products, &work.outcome->scalar, length);
    }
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

/* ---- Both ------------------------------------------------------------------------------- */

bool is_transform(const array_task &task)
{
    return task.operation == OPERATION_MAP || task.operation == OPERATION_AXPY;
}

bool call_peer(const workload &work)
{
    size_t bytes = work.scratch_bytes;
    if (is_transform(work.task)) {
        if (!BENCH_CUDA_OK(call_transform(work)))
            return false;
    } else if (work.form == THRUST) {
        work.outcome->scalar = inner_product(work);
        return true;
    } else {
        if (!BENCH_CUDA_OK(work.form == CUB_32 ? call_cub<uint32_t>(work, bytes)
                                               : call_cub<uint64_t>(work, bytes)))
            return false;
    }
    return BENCH_CUDA_OK(cudaStreamSynchronize(nullptr));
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

bool choose_form(const bench_side &side, workload &work)
{
    int first = CUB_32, last = work.task.operation == OPERATION_DOT ? THRUST : CUB_64;
    if (is_transform(work.task)) {
        first = !HAS_DEVICE_TRANSFORM ? THRUST : work.task.length > INT32_MAX ? CUB_64 : CUB_32;
        last = HAS_DEVICE_TRANSFORM ? THRUST_BULK : THRUST;
    }
    return bench_choose_form(&side, &work.form, first, last, form_names);
}

bool read_output(void *state, uint64_t first, uint64_t count, void *data)
{
    const workload &work = *static_cast<workload *>(state);
    size_t size = element_size(work.task.element);
    return BENCH_CUDA_OK(cudaMemcpy(data, static_cast<char *>(work.out) + first * size,
                                    count * size, cudaMemcpyDeviceToHost));
}

bool set_up(workload &work)
{
    const array_task &task = work.task;
    if (!BENCH_CUDA_OK(cudaMallocHost(&work.outcome, sizeof *work.outcome)) ||
        !bench_defer([](void *memory) { cuda_ok(cudaFreeHost(memory), "cudaFreeHost"); },
                     work.outcome))
        return false;
    *work.outcome = {0, task.length};
    if (!create_input(task, task.x, &work.x))
        return false;
    if (task.y != PATTERN_NONE && !create_input(task, task.y, &work.y))
        return false;
    if (!yields_scalar(&task) &&
        !cuda_allocate(task.length * element_size(task.element), &work.out))
        return false;
    if (is_transform(task))
        return true;

    size_t narrow = 0, wide = 0;
    if (!BENCH_CUDA_OK(call_cub<uint32_t>(work, narrow)) ||
        !BENCH_CUDA_OK(call_cub<uint64_t>(work, wide)))
        return false;
    work.scratch_bytes = std::max({narrow, wide, thrust_scratch_bytes});
    return cuda_allocate(work.scratch_bytes, &work.scratch);
}

} // namespace

bool cuda_array_peer(const char *device_name, const array_task *task, array_peer *peer)
{
    const char *name = is_transform(*task) || task->operation == OPERATION_DOT ? "thrust" : "cub";
    if (!bench_wants_peer(name) || task->length > UINT32_MAX)
        return true;
    if (!cuda_select(device_name))
        return false;

    workload *work = static_cast<workload *>(bench_allocate(sizeof *work));
    if (!work)
        return false;
    work->task = *task;
    if (!set_up(*work))
        return false;
    *peer = {{name, run_peer, nullptr, work}, work->outcome, read_output};
    return choose_form(peer->side, *work);
}
