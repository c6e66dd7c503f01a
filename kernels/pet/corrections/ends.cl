static float3 first_end(const skl_pet_event *event)
{
    return (float3)(event->from[0], event->from[1], event->from[2]);
}

static float3 second_end(const skl_pet_event *event)
{
    return (float3)(event->to[0], event->to[1], event->to[2]);
}
