/* The colour of a point of the plane. The includer defines real as float or double. */
#ifndef DEVICE
#define DEVICE
#endif

DEVICE uint channel(float phase)
{
    return (uint)(127.5f - 127.0f * cos(phase));
}

/* Red is in the lowest byte. Every fused multiply-add is spelled out, so that all compilers follow
 * the same orbit. */
DEVICE uint shade(real x0, real y0, uint iterations)
{
    real x = 0, y = 0;
    uint steps = 0;
    for (; steps < iterations && fma(x, x, y * y) <= 256; steps++) {
        real next = fma(x, x, fma(-y, y, x0));
        y = fma(x + x, y, y0);
        x = next;
    }
    if (steps == iterations)
        return 0;

    /* How far the orbit overshot gives the fraction of a step, which hides the bands. */
    float overshoot = log2(log2(fmin((float)fma(x, x, y * y), 1e30f))) - 3;
    float phase = 1.6f * log2(fmax((float)steps - overshoot, 0.0f) / 8 + 1);
    return channel(phase - 0.6f) | channel(phase - 0.1f) << 8 | channel(phase + 0.5f) << 16;
}
