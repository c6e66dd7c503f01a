/* The ray's scalar is what its weights must be multiplied by to give a_ij. */
static ray ray_of_line(skl_pet_line line, image_geometry grid)
{
    return ray_between(&grid, (float3)(line.from[0], line.from[1], line.from[2]),
                       (float3)(line.to[0], line.to[1], line.to[2]), line.tof);
}
