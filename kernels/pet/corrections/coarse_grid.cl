/* Images on a coarse_grid. Each voxel counts as uniform, without interpolation. */

static float3 voxel_centre(const coarse_grid *grid, ulong voxel)
{
    uint column = (uint)voxel / grid->size[2];
    float3 index =
        (float3)(column / grid->size[1], column % grid->size[1], (uint)voxel % grid->size[2]);
    return vload3(0, grid->corner) + (index + 0.5f) * vload3(0, grid->voxel);
}

/* The integrals of two images along a line, by Amanatides and Woo's walk from voxel to voxel. A
 * point of the line is from + t (to - from). For each axis, `next` is the t at which the line next
 * crosses a face, and each step goes to the nearest of the three. */
static float2 integrate(const coarse_grid *grid, __global const float *first,
                        __global const float *second, float3 from, float3 to)
{
    const float3 size = convert_float3(vload3(0, grid->size)), voxel = vload3(0, grid->voxel);
    const float3 start = (from - vload3(0, grid->corner)) / voxel;
    float3 travel = (to - from) / voxel;
    travel = select(travel, (float3)(1e-9f), fabs(travel) < 1e-9f);
    const float3 low = -start / travel, high = (size - start) / travel;
    const float3 enter = fmin(low, high), leave = fmax(low, high);
    float t = fmax(fmax(enter.x, enter.y), fmax(enter.z, 0.f));
    const float end = fmin(fmin(leave.x, leave.y), fmin(leave.z, 1.f));

    float3 cell = clamp(floor(start + t * travel), (float3)(0), size - 1);
    const float3 way = sign(travel), stride = 1 / fabs(travel);
    float3 next = (cell + fmax(way, 0.f) - start) / travel;
    float2 sum = 0;
    while (t < end && all(cell >= 0) && all(cell < size)) {
        const float stop = fmin(fmin(next.x, next.y), next.z);
        const int index = ((int)cell.x * grid->size[1] + (int)cell.y) * grid->size[2] + (int)cell.z;
        sum += fmax(fmin(stop, end) - t, 0.f) * (float2)(first[index], second[index]);
        const int3 crosses = next <= stop;
        cell = select(cell, cell + way, crosses);
        next = select(next, next + stride, crosses);
        t = fmax(t, stop);
    }
    return sum * distance(from, to);
}
