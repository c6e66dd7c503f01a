/* The fitted scale is linear along the axis between up to eight knots. These are the knots'
 * weights at a place that counts from the first. */
static float8 knot_weights(float place)
{
    return fmax(1 - fabs(place - (float8)(0, 1, 2, 3, 4, 5, 6, 7)), 0.f);
}

static float scale_at(float place, float8 scales)
{
    const float8 parts = knot_weights(place) * scales;
    return dot(parts.lo + parts.hi, (float4)(1));
}
