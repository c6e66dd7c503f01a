/* Puts the events where libparallelproj's CUDA build wants them: on the device, sorted by CUB. */
#include "pet.h"

#include "cuda_device.cuh"

#include <cub/device/device_radix_sort.cuh>

struct pet_cuda {
    const pet_scan *scan;
    pet_lors given, sorted;
    uint32_t *keys[2], *places[2];
    void *scratch;
    size_t scratch_bytes;
};

namespace
{

constexpr unsigned block_size = 256;

__global__ void write_keys(pet_lors lors, uint32_t count, uint64_t subsets, int order,
                           uint32_t *keys, uint32_t *places)
{
    uint32_t index = blockIdx.x * block_size + threadIdx.x;
    if (index < count) {
        keys[index] = pet_sort_key(lors, index, subsets, order);
        places[index] = index;
    }
}

__global__ void gather(pet_lors given, const uint32_t *places, uint32_t count, pet_lors sorted)
{
    uint32_t index = blockIdx.x * block_size + threadIdx.x;
    if (index < count)
        pet_copy_lor(given, places[index], sorted, index);
}

template <typename T> bool allocate_array(size_t count, T **array)
{
    return cuda_allocate(count * sizeof(T), reinterpret_cast<void **>(array));
}

bool allocate_lors(const pet_scan *scan, pet_lors *lors)
{
    return allocate_array(3 * scan->count, &lors->from) &&
           allocate_array(3 * scan->count, &lors->to) &&
           (!scan->given.bins || allocate_array(scan->count, &lors->bins));
}

/* Without scratch memory, it only finds how much it needs. */
cudaError_t sort_keys(pet_cuda *cuda)
{
    return cub::DeviceRadixSort::SortPairs(cuda->scratch, cuda->scratch_bytes, cuda->keys[0],
                                           cuda->keys[1], cuda->places[0], cuda->places[1],
                                           int(cuda->scan->count));
}

} // namespace

bool pet_cuda_open(const char *device_name, const pet_scan *scan, pet_cuda **opened, int *device)
{
    pet_cuda *cuda = *opened = static_cast<pet_cuda *>(bench_allocate(sizeof(pet_cuda)));
    if (!cuda || !cuda_select(device_name) || !BENCH_CUDA_OK(cudaGetDevice(device)))
        return false;
    cuda->scan = scan;
    if (!allocate_lors(scan, &cuda->given) || !allocate_lors(scan, &cuda->sorted))
        return false;
    for (int i = 0; i < 2; i++)
        if (!allocate_array(scan->count, &cuda->keys[i]) ||
            !allocate_array(scan->count, &cuda->places[i]))
            return false;
    return BENCH_CUDA_OK(sort_keys(cuda)) && cuda_allocate(cuda->scratch_bytes, &cuda->scratch);
}

bool pet_cuda_copy(const void *data, size_t bytes, void **copy)
{
    return cuda_allocate(bytes, copy) &&
           BENCH_CUDA_OK(data ? cudaMemcpy(*copy, data, bytes, cudaMemcpyHostToDevice)
                              : cudaMemset(*copy, 0, bytes));
}

bool pet_cuda_fetch(const void *copy, size_t bytes, void *data)
{
    return BENCH_CUDA_OK(cudaMemcpy(data, copy, bytes, cudaMemcpyDeviceToHost));
}

bool pet_cuda_load(pet_cuda *cuda, pet_lors *sorted)
{
    const pet_lors &host = cuda->scan->given, &given = cuda->given;
    uint32_t count = uint32_t(cuda->scan->count), blocks = (count + block_size - 1) / block_size;
    if (!BENCH_CUDA_OK(
            cudaMemcpy(given.from, host.from, count * sizeof(float[3]), cudaMemcpyHostToDevice)) ||
        !BENCH_CUDA_OK(
            cudaMemcpy(given.to, host.to, count * sizeof(float[3]), cudaMemcpyHostToDevice)))
        return false;
    if (host.bins && !BENCH_CUDA_OK(cudaMemcpy(given.bins, host.bins, count * sizeof(short),
                                               cudaMemcpyHostToDevice)))
        return false;
    write_keys<<<blocks, block_size>>>(given, count, cuda->scan->subsets, cuda->scan->order,
                                       cuda->keys[0], cuda->places[0]);
    if (!BENCH_CUDA_OK(sort_keys(cuda)))
        return false;
    gather<<<blocks, block_size>>>(given, cuda->places[1], count, cuda->sorted);
    if (!BENCH_CUDA_OK(cudaGetLastError()) || !BENCH_CUDA_OK(cudaDeviceSynchronize()))
        return false;
    *sorted = cuda->sorted;
    return true;
}
