/* The OSEM update of one voxel. `ratios` is the back projection of the subset's 1 / expected
 * count. */
static float update_voxel(float value, float ratios, float sensitivity, float subsets)
{
    float updated = sensitivity > 0 ? value * ratios * subsets / sensitivity : 0;
    return updated >= MIN_VOXEL_FLOAT ? min(updated, MAX_VOXEL_FLOAT) : 0;
}
