/* Scratch memory for Thrust's calls. */
#ifndef BENCH_CUDA_SCRATCH_CUH
#define BENCH_CUDA_SCRATCH_CUH

#include <cstddef>
#include <new>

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

#endif
