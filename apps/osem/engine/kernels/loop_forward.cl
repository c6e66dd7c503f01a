/* A work-item for each line (dimension 0) and segment (dimension 1). partial_sums[segment][slot] */
__kernel void forward_loops(__global const line *lines, lattice grid, __global const float *image,
                            __global float *partial_sums)
{
    line lor = lines[get_global_id(0)];
    stack view = stack_along(&grid, main_axis(lor.planes));
    partial_sums[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
        sum_planes(&lor, part_of(view, get_global_id(1), SEGMENTS), view, image, FORM);
}
