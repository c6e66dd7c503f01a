INLINE float whole_sum(__global const float *partial_sums)
{
    float sum = 0;
    for (int segment = 0; segment < SEGMENTS; segment++)
        sum += partial_sums[segment * get_global_size(0) + get_global_id(0)];
    return sum;
}
