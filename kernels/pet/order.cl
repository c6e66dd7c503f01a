/* One of a ray's coordinates, from 0 to 1 for most rays. Its place and slope are those along the
 * longer side of the planes, where a narrow window saves the most. */
INLINE float feature_of(const ray *lor, stack view, int feature)
{
    bool by_row = view.rows > view.columns;
    int slope = by_row ? lor->du : lor->dv, side = max(view.rows, view.columns);
    switch (feature) {
    case BY_SLOPE:
        return 0.5f + slope * 0x1p-31f;
    case BY_PLACE:
        return 0.25f + crossing(by_row ? lor->u : lor->v, slope, view.planes / 2) * 0x1p-33f / side;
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
