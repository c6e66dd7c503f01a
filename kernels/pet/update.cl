/* The limits keep an image's reciprocals and sums finite. */
float update_voxel(float value, float error, float sensitivity, float subsets)
{
    float updated = sensitivity > 0 ? value * error * subsets / sensitivity : 0;
    return updated >= 1e-28f ? min(updated, 1e28f) : 0;
}
