/* One of a line's coordinates, from 0 to 1 for most lines. */
INLINE float feature_of(const line *lor, stack view, int feature)
{
    int middle = view.planes / 2;
    switch (feature) {
    case BY_V_SLOPE:
        return 0.5f + lor->dv * 0x1p-31f;
    case BY_U_SLOPE:
        return 0.5f + lor->du * 0x1p-31f;
    case BY_V:
        return 0.25f + crossing(lor->v, lor->dv, middle) * 0x1p-33f / view.columns;
    case BY_U:
        return 0.25f + crossing(lor->u, lor->du, middle) * 0x1p-33f / view.rows;
    default:
        return (first_plane(lor->planes) + 0.5f * plane_count(lor->planes)) / view.planes;
    }
}

/* 14 bits that order lines by main axis and the feature, with misses last. */
INLINE uint order_of(const line *lor, const lattice *grid, int feature)
{
    if (!lor->planes)
        return 0x3fff;
    int axis = main_axis(lor->planes);
    float value = feature_of(lor, stack_along(grid, axis), feature);
    return axis << 12 | (uint)clamp(value * 4096, 0.f, 4095.f);
}
