/* The inputs of the sparse cases, and their results by plain loops. */
#include "sparse.h"

#include <math.h>

enum { LONGEST_RUN = 1000000 };

static uint64_t mix(uint64_t bits)
{
    bits = (bits + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return bits ^ bits >> 32;
}

/* In (0, 1). */
static double uniform(uint64_t seed)
{
    return ((double)(mix(seed) >> 12) + 0.5) * 0x1p-52;
}

/* A permutation of 0 to count - 1. Multiplying by an odd number and folding the upper bits into the
 * lower each permute a power of two; an image past the count is permuted again. */
static uint64_t shuffle(uint64_t index, uint64_t count)
{
    int bits = 64 - __builtin_clzll(count - 1 + (count == 1));
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (int round = 0; round < 3; round++) {
            index = (index * 0x9e3779b97f4a7c15U + 12345) & mask;
            index ^= index >> (bits / 2 + 1);
        }
    } while (index >= count);
    return index;
}

/* From -8 to 7, so that a sum of 10^6 is exact. */
static bool make_floats(uint64_t length, sparse_task *task)
{
    float *x = bench_allocate(length * sizeof *x);
    for (uint64_t i = 0; x && i < length; i++)
        x[i] = (float)(mix(i) % 16) - 8;
    task->x = x;
    task->x_length = length;
    return x;
}

bool sparse_make_permutation(sparse_operation operation, uint64_t length, uint64_t reach,
                             sparse_task *task)
{
    uint32_t *indices = bench_allocate(length * sizeof *indices);
    float *x = bench_allocate(length * sizeof *x), *out = bench_allocate(length * sizeof *out);
    if (!indices || !x || !out)
        return false;
    for (uint64_t i = 0; i < length; i++) {
        uint64_t first = i / reach * reach, count = length - first < reach ? length - first : reach;
        indices[i] = (uint32_t)(first + shuffle(i - first, count));
        x[i] = (float)(mix(i) >> 40);
    }
    for (uint64_t i = 0; i < length; i++)
        if (operation == SPARSE_GATHER)
            out[i] = x[indices[i]];
        else
            out[indices[i]] = x[i];
    *task = (sparse_task){operation, length, length, length, indices, .x = x, .expected = out};
    return true;
}

/* Adds the values, x and the product to a matrix that has its starts and indices. */
static bool finish_matrix(uint64_t rows, const uint32_t *starts, const uint32_t *indices,
                          sparse_task *task)
{
    uint64_t entries = starts[rows];
    double *values = bench_allocate(entries * sizeof *values);
    double *x = bench_allocate(rows * sizeof *x), *y = bench_allocate(rows * sizeof *y);
    if (!values || !x || !y)
        return false;
    for (uint64_t row = 0; row < rows; row++)
        x[row] = (double)(mix(~row) % 4096) / 64 - 32;
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t k = starts[row]; k < starts[row + 1]; k++) {
            values[k] = (double)(mix(k) % 4096) / 64 - 32;
            y[row] += values[k] * x[indices[k]];
        }
    *task = (sparse_task){SPARSE_PRODUCT, entries, rows, rows, indices, starts, values, x, y};
    return true;
}

bool sparse_make_stencil_matrix(uint64_t side, sparse_task *task)
{
    uint64_t rows = side * side * side, count = 0;
    if (!bench_check(27 * rows <= INT32_MAX, "the matrix must have under 2^31 entries"))
        return false;
    uint32_t *starts = bench_allocate((rows + 1) * sizeof *starts);
    uint32_t *indices = bench_allocate(27 * rows * sizeof *indices);
    if (!starts || !indices)
        return false;
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t x = row % side, y = row / side % side, z = row / side / side;
        for (uint64_t point = 0; point < 27; point++) {
            uint64_t i = x + point % 3 - 1, j = y + point / 3 % 3 - 1, k = z + point / 9 - 1;
            if (i < side && j < side && k < side)
                indices[count++] = (uint32_t)((k * side + j) * side + i);
        }
        starts[row + 1] = (uint32_t)count;
    }
    return finish_matrix(rows, starts, indices, task);
}

/* A share (4 / n)^1.2 of the rows has n entries or more. A row's columns are random and ascending.
 */
bool sparse_make_power_law_matrix(uint64_t rows, sparse_task *task)
{
    uint32_t *starts = bench_allocate((rows + 1) * sizeof *starts);
    if (!starts)
        return false;
    uint64_t count = 0;
    for (uint64_t row = 0; row < rows; row++) {
        count += (uint64_t)fmin(4 * pow(uniform(row), -1 / 1.2), (double)rows);
        starts[row + 1] = (uint32_t)count;
    }
    if (!bench_check(count <= INT32_MAX, "the matrix must have under 2^31 entries"))
        return false;
    uint32_t *indices = bench_allocate(count * sizeof *indices);
    if (!indices)
        return false;
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t k = 0, length = starts[row + 1] - starts[row]; k < length; k++) {
            uint64_t first = k * rows / length, end = (k + 1) * rows / length;
            indices[starts[row] + k] =
                (uint32_t)(first + mix(rows + starts[row] + k) % (end - first));
        }
    return finish_matrix(rows, starts, indices, task);
}

static uint64_t end_of_run(uint64_t run, uint64_t start, uint64_t run_length, uint64_t length)
{
    uint64_t end = start + (run_length ? run_length : (uint64_t)pow(LONGEST_RUN, uniform(run)));
    return end < length ? end : length;
}

bool sparse_make_runs(uint64_t length, uint64_t run_length, sparse_task *task)
{
    if (!task->x && !make_floats(length, task))
        return false;
    uint64_t runs = 0;
    for (uint64_t at = 0; at < length; runs++)
        at = end_of_run(runs, at, run_length, length);
    uint32_t *starts = bench_allocate((runs + 1) * sizeof *starts);
    float *sums = bench_allocate(runs * sizeof *sums);
    if (!starts || !sums)
        return false;
    const float *x = task->x;
    for (uint64_t run = 0; run < runs; run++) {
        starts[run + 1] = (uint32_t)end_of_run(run, starts[run], run_length, length);
        float sum = 0;
        for (uint64_t i = starts[run]; i < starts[run + 1]; i++)
            sum += x[i];
        sums[run] = sum;
    }
    *task = (sparse_task){SPARSE_RUNS,      length, length,          runs,
                          .starts = starts, .x = x, .expected = sums};
    return true;
}

/* Key number n is n * step plus a random amount below step. So the keys have the order of their
 * numbers, and the expected sums can be indexed by number. */
bool sparse_make_keys(uint64_t length, uint64_t repeats, bool are_spread, sparse_task *task)
{
    uint64_t distinct = (length + repeats - 1) / repeats;
    uint64_t step = are_spread ? UINT32_MAX / distinct : 1;
    uint32_t *keys = bench_allocate(length * sizeof *keys);
    float *sums = bench_allocate(distinct * sizeof *sums);
    *task = (sparse_task){SPARSE_KEYS, length, length, distinct, keys, .expected = sums};
    if (!keys || !sums || !make_floats(length, task))
        return false;
    for (uint64_t i = 0; i < length; i++) {
        uint64_t number = shuffle(i, length) / repeats;
        keys[i] = (uint32_t)(number * step + mix(number) % step);
        sums[number] += ((const float *)task->x)[i];
    }
    return true;
}
