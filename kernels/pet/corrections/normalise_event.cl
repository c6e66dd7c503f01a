static skl_pet_event normalise_event(skl_pet_event event, uint2 rows,
                                     normalisation_settings settings, __global const float4 *faces,
                                     __global const float *table)
{
    event.multiplicative *=
        normalisation(&settings, faces, table, rows, first_end(&event), second_end(&event));
    return event;
}
