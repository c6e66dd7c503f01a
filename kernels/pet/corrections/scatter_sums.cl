/* One line's contribution to the sums that scatter_fit.c compares, for each knot. `terms` has the
 * line's single scatter (x), its place among the knots (y), and its randoms (z).
 *
 * The line's weight is its scatter over its scatter and randoms, and is split between the knots. A
 * prompt counts once with that weight. A pair of crystals counts as often as it is predicted to
 * give a prompt. */
static float8 weighted_counts(float4 terms, float8 scales, float mean_randoms, int is_prompt)
{
    const float scatter = scale_at(terms.y, scales) * terms.x;
    const float all = scatter + (mean_randoms > 0 ? mean_randoms : terms.z);
    const float count = is_prompt ? 1 : scatter + terms.z;
    return all > 0 ? knot_weights(terms.y) * scales * (terms.x / all * count) : 0;
}
