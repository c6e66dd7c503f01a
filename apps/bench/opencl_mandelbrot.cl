__kernel void draw(uint width, uint height, real left, real top, real step, uint iterations,
                   __global uint *image)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        image[(ulong)y * width + x] =
            shade(fma((real)x, step, left), fma((real)y, -step, top), iterations);
}
