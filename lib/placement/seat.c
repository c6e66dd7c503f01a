#include "placement/seat.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static const char *const kind_names[] = {
    [DEVICE_GPU] = "gpu", [DEVICE_CPU] = "cpu", [DEVICE_OTHER] = "other"};

static device_kind wanted_kind(const options *settings, const device_candidate *candidates,
                               int count)
{
    if (options_is(settings, OPTION_DEVICE_TYPE, "gpu"))
        return DEVICE_GPU;
    if (options_is(settings, OPTION_DEVICE_TYPE, "cpu"))
        return DEVICE_CPU;
    device_kind best = DEVICE_OTHER;
    for (int c = 0; c < count; c++)
        if (candidates[c].kind == DEVICE_GPU ||
            (candidates[c].kind == DEVICE_CPU && best == DEVICE_OTHER))
            best = candidates[c].kind;
    return best;
}

/* Two platforms may offer one GPU, and any two that offer CPU devices offer the same cores. */
static bool is_offered_twice(const seat *own, const device_candidate *device)
{
    for (const sighting *seen = own->row; seen < own->row + own->count; seen++)
        if (seen->device.platform_id != device->platform_id &&
            (device->kind == DEVICE_CPU ? seen->device.kind == DEVICE_CPU
                                        : is_same_hardware(&seen->device, device)))
            return true;
    return false;
}

static skl_status take_named_devices(seat *own)
{
    const char *list = options_get(own->settings, OPTION_DEVICES);
    for (const char *cursor = list; *cursor;) {
        char *end;
        long index = strtol(cursor, &end, 10);
        if (index >= own->count)
            return FAIL(SKL_ERR_NO_DEVICE,
                        "option devices=%s asks for device %ld, but the last is %d; skelter-info "
                        "lists them",
                        list, index, own->count - 1);
        if (own->row[index].driven)
            return FAIL(SKL_ERR_ARGUMENT, "option devices=%s names device %ld twice", list, index);
        own->row[index].driven = true;
        cursor = end + (*end == ',');
    }
    return SKL_OK;
}

static int most_devices(const options *settings)
{
    if (*options_get(settings, OPTION_DEVICES))
        return 0;
    uint64_t cap = options_number(settings, OPTION_DEVICES_PER_RANK);
    return cap == 0 ? INT_MAX : (int)least(cap, INT_MAX);
}

skl_status seat_survey(seat *own, const device_candidate *candidates, int count)
{
    if (count == 0)
        return FAIL(SKL_ERR_NO_DEVICE,
                    "no OpenCL device was found; skelter-info says why. Without a GPU, install "
                    "PoCL (pocl-opencl-icd)");

    bool any_kind = options_is(own->settings, OPTION_DEVICE_TYPE, "all");
    device_kind kind = wanted_kind(own->settings, candidates, count);
    own->count = 0;
    for (int c = 0; c < count; c++) {
        if ((!any_kind && candidates[c].kind != kind) || is_offered_twice(own, &candidates[c]))
            continue;
        hwloc_obj_t place = machine_place(own->machine, &candidates[c]);
        own->row[own->count++] = (sighting){
            .present = true,
            .device = candidates[c],
            .candidate = c,
            .distance = machine_distance(place, own->cpus),
            .locality = place ? hwloc_bitmap_first(place->cpuset) : -1,
            .most = most_devices(own->settings),
        };
    }
    if (own->count == 0)
        return FAIL(SKL_ERR_NO_DEVICE,
                    "option device_type=%s, but there is no such device, only %d of another type, "
                    "such as \"%s\"; skelter-info says more",
                    kind_names[kind], count, candidates[0].name);
    return take_named_devices(own);
}

skl_status seat_find_binding(const seat *own, bool started_mpi, hwloc_cpuset_t near)
{
    hwloc_bitmap_zero(near);
    if (!own->machine || options_is(own->settings, OPTION_BIND, "off"))
        return SKL_OK;
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(own->machine);
    if (options_is(own->settings, OPTION_BIND, "auto") &&
        !(started_mpi && hwloc_bitmap_isincluded(allowed, own->cpus)))
        return SKL_OK;

    for (const sighting *seen = own->row; seen < own->row + own->count; seen++) {
        if (!seen->driven)
            continue;
        hwloc_obj_t place = machine_place(own->machine, &seen->device);
        if (!place) {
            hwloc_bitmap_zero(near);
            return SKL_OK;
        }
        TRY(set_status(hwloc_bitmap_or(near, near, place->cpuset)));
    }
    return set_status(hwloc_bitmap_and(near, near, allowed));
}

void seat_describe(const seat *own, skl_placement_entry *entries)
{
    for (int s = 0; s < own->count; s++) {
        const sighting *seen = &own->row[s];
        const device_candidate *device = &seen->device;
        hwloc_obj_t place = machine_place(own->machine, device);
        skl_placement_entry *entry = &entries[s];
        *entry = (skl_placement_entry){
            .rank = own->rank,
            .index = s,
            .identity = seen->identity,
            .driven = seen->driven,
            .drivers = seen->drivers,
            .far = machine_distance(place, own->cpus) > 0,
            .numa_node = machine_numa_node(own->machine, place),
        };
        (void)snprintf(entry->type, sizeof entry->type, "%s", kind_names[device->kind]);
        (void)snprintf(entry->name, sizeof entry->name, "%s", device->name);
        (void)hwloc_bitmap_list_snprintf(entry->cpus, sizeof entry->cpus, own->cpus);
        if (device->has_pci)
            (void)snprintf(entry->pci_address, sizeof entry->pci_address, "%04x:%02x:%02x.%x",
                           device->pci.domain, device->pci.bus & 0xff, device->pci.device & 0xff,
                           device->pci.function & 0xf);
    }
}
