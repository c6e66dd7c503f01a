/* One of a ray's coordinates, from 0 to 1 for most rays. */
INLINE float feature_of(const ray *lor, stack view, int feature)
{
    int middle = view.planes / 2;
    switch (feature) {
    case BY_V_SLOPE:
        return 0.5f + lor->dv * 0x1p-31f;
    case BY_V:
        return 0.25f + crossing(lor->v, lor->dv, middle) * 0x1p-33f / view.columns;
    default:
        return (first_plane(lor->planes) + 0.5f * plane_count(lor->planes)) / view.planes;
    }
}

/* 14 bits that order rays by main axis and the feature, with misses last. */
INLINE uint order_of(const ray *lor, int4 size, int feature)
{
    if (!lor->planes)
        return 0x3fff;
    int axis = main_axis(lor->planes);
    float value = feature_of(lor, image_stack(size, axis), feature);
    return axis << 12 | (uint)clamp(value * 4096, 0.f, 4095.f);
}
