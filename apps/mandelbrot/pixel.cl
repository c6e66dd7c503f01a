/* The customising function. TILING is a constant, which makes its divisions cheap. */
uint pixel(ulong index, real left, real top, real step, uint iterations)
{
    uint x, y;
    locate((tiling)TILING, index, &x, &y);
    return shade(fma((real)x, step, left), fma((real)y, -step, top), iterations);
}
