/* A symmetric filter along one axis; taps[0] is its middle. */
static float blur_voxel(skl_window w, __global const float *taps, int radius, int axis)
{
    int x = axis == 0, y = axis == 1, z = axis == 2;
    float sum = 0;
    for (int i = radius; i > 0; i--)
        sum += taps[i] * (skl_at(w, -i * x, -i * y, -i * z) + skl_at(w, i * x, i * y, i * z));
    return sum + taps[0] * skl_at(w, 0, 0, 0);
}
