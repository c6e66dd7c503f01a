/* The ray of a line. Its weights times its multiplier are a_ij. */
static ray ray_of_line(skl_pet_line line, image_geometry grid)
{
    return ray_between(&grid, (float3)(line.from[0], line.from[1], line.from[2]),
                       (float3)(line.to[0], line.to[1], line.to[2]), line.tof);
}
