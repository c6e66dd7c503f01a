/* A line's part of the sums in scatter_fit.c, by knots. `terms` are its single scatter, its place
 * among the knots, and its randoms. A prompt counts once, and a pair for the prompts it predicts.
 */
float8 shares_of_terms(float4 terms, float8 scales, float mean_randoms, int is_prompt)
{
    const float scatter = scale_at(terms.y, scales) * terms.x;
    const float all = scatter + (mean_randoms > 0 ? mean_randoms : terms.z);
    const float count = is_prompt ? 1 : scatter + terms.z;
    return all > 0 ? knot_weights(terms.y) * scales * (terms.x / all * count) : 0;
}
