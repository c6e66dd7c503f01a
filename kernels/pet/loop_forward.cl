/* The forward projector for CPUs. It has a work-item for each ray (dimension 0) and each segment of
 * the planes (dimension 1), and writes partial_sums[segment][slot]. */
__kernel void forward_loops(__global const ray *rays, int4 size, __global const float *image,
                            __global float *partial_sums)
{
    ray lor = rays[get_global_id(0)];
    plane_stack stack = image_stack(size, main_axis(lor.planes));
    partial_sums[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
        sum_planes(&lor, part_of(stack, get_global_id(1), SEGMENTS), stack, image, WEIGHTING);
}
