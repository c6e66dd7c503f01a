#include "pet/rings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

skl_pet_scanner centred_rings(uint32_t around, uint32_t rings, double radius, double spacing)
{
    uint32_t count = around * rings;
    float(*crystals)[3] = test_allocate(count, sizeof *crystals);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ring = i / around;
        double angle = 2 * M_PI * (i % around) / around;
        crystals[i][0] = (float)(radius * sin(angle));
        crystals[i][1] = (float)(-radius * cos(angle));
        crystals[i][2] = (float)(spacing * (ring - (rings - 1) / 2.0));
    }
    return (skl_pet_scanner){.crystals = (const float(*)[3])crystals, .crystal_count = count};
}

skl_pet_event *events_between(const skl_pet_scanner *scanner, uint32_t (*pairs)[2], size_t count)
{
    skl_pet_event *events = test_allocate(count, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        memcpy(events[i].from, scanner->crystals[pairs[i][0]], sizeof events[i].from);
        memcpy(events[i].to, scanner->crystals[pairs[i][1]], sizeof events[i].to);
        events[i].multiplicative = 1;
    }
    return events;
}

const char *shared_path(const char *name)
{
    const char *folder = getenv("SKELTER_TEST_DATA");
    return test_format("%s/pet/%s", folder ? folder : "../shared/data", name);
}

float *shared_floats(const char *name, size_t count)
{
    FILE *file = fopen(shared_path(name), "rb");
    if (!file)
        return NULL;
    float *values = test_allocate(count, sizeof *values);
    bool is_read = fseek(file, -(long)(count * sizeof *values), SEEK_END) == 0 &&
                   fread(values, sizeof *values, count, file) == count;
    EXPECT(fclose(file) == 0 && is_read, "cannot read %s", name);
    return values;
}
