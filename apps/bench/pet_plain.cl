/* OSEM as one would first write it: a work-item for each event, and float atomics. */

static void add_float(__global float *target, float value)
{
#if NATIVE_ATOMICS
    __asm__ volatile("red.global.add.f32 [%0], %1;" : : "l"(target), "f"(value) : "memory");
#else
    volatile __global uint *word = (volatile __global uint *)target;
    uint seen = *word, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(word, expected, as_uint(as_float(expected) + value));
    } while (seen != expected);
#endif
}

/* In voxels, with the main axis first. */
typedef struct {
    int3 size, stride;
    float3 start;
    float2 slope;
} path;

/* Sums the image under the weights, or on the way back adds amount times them to errors. */
__attribute__((always_inline)) static float walk(path lor, __global const float *image,
                                                 __global float *errors, float amount, bool back)
{
    float sum = 0;
    for (int plane = 0; plane < lor.size.x; plane++) {
        float2 at = lor.start.yz + lor.slope * (plane - lor.start.x), low = floor(at);
        float2 above = at - low, below = 1 - above;
#pragma unroll
        for (int corner = 0; corner < 4; corner++) {
            int row = (int)low.x + corner / 2, column = (int)low.y + corner % 2;
            if ((uint)row >= (uint)lor.size.y || (uint)column >= (uint)lor.size.z)
                continue;
            int voxel = plane * lor.stride.x + row * lor.stride.y + column * lor.stride.z;
            float weight = (corner / 2 ? above.x : below.x) * (corner % 2 ? above.y : below.y);
            if (!back)
                sum += weight * image[voxel];
            else
                add_float(errors + voxel, weight * amount);
        }
    }
    return sum;
}

#define MAIN_FIRST(xyz) (axis == 0 ? (xyz) : axis == 1 ? (xyz).yxz : (xyz).zxy)

/* Both ends of every LOR lie outside the image. */
__kernel void project(__global const float *from, __global const float *to, uint first, uint end,
                      int3 size, float3 origin, float3 voxel, __global const float *image,
                      __global float *errors)
{
    size_t event = first + get_global_id(0);
    if (event >= end)
        return;
    float3 span = (vload3(event, to) - vload3(event, from)) / voxel, reach = fabs(span);
    int axis = reach.x >= max(reach.y, reach.z) ? 0 : reach.y >= reach.z ? 1 : 2;
    span = MAIN_FIRST(span);
    path lor = {MAIN_FIRST(size), MAIN_FIRST((int3)(size.y * size.z, size.z, 1)),
                MAIN_FIRST((vload3(event, from) - origin) / voxel), span.yz / span.x};
    float sum = walk(lor, image, errors, 0, false);
    if (sum > 0)
        walk(lor, image, errors, 1 / sum, true);
}

__kernel void update(__global float *image, __global float *errors, uint voxels, float subsets)
{
    size_t voxel = get_global_id(0);
    if (voxel < voxels) {
        image[voxel] *= errors[voxel] * subsets;
        errors[voxel] = 0;
    }
}
