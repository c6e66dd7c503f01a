/* A feature of a ray, scaled to lie from 0 to 1 for most rays: its slope, its position in the
 * middle plane, or the middle of its range of planes. Slope and position are those along the longer
 * side of the planes, where a tight bounding box saves the most. */
INLINE float feature_of(const ray *lor, plane_stack stack, int feature)
{
    bool by_row = stack.rows > stack.columns;
    int slope = by_row ? lor->du : lor->dv, side = max(stack.rows, stack.columns);
    switch (feature) {
    case BY_SLOPE:
        return 0.5f + slope * 0x1p-31f;
    case BY_POSITION:
        return 0.25f +
               crossing(by_row ? lor->u : lor->v, slope, stack.planes / 2) * 0x1p-33f / side;
    default:
        return (first_plane(lor->planes) + 0.5f * plane_count(lor->planes)) / stack.planes;
    }
}

/* FEATURE_KEY_BITS that order rays by their main axis, in two bits, and then by the feature.
 * Misses come last. */
INLINE uint sort_key_of(const ray *lor, int4 size, int feature)
{
    if (!lor->planes)
        return (1 << FEATURE_KEY_BITS) - 1;
    int axis = main_axis(lor->planes);
    float value = feature_of(lor, image_stack(size, axis), feature);
    const int bits = FEATURE_KEY_BITS - 2, steps = 1 << bits;
    return axis << bits | (uint)clamp(value * steps, 0.f, steps - 1.f);
}
