__kernel void total_sums(__global const line *lines, __global const float *partial_sums,
                         __global float *totals)
{
    totals[get_global_id(0)] = lines[get_global_id(0)].term * whole_sum(partial_sums);
}
