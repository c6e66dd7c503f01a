#include "placement/rank.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/discovery.h"

/* Under device_type=auto, GPUs go before CPU devices, and those before any others. */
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

/* Of two candidates for the same hardware, the earlier in the list is taken. The exception is a GPU
 * that PoCL offers through CUDA: only the vendor's own driver gets the tuned kernels. */
static bool is_preferred(const device_candidate *one, const device_candidate *other)
{
    bool one_is_pocl = one->platform_kind == PLATFORM_POCL;
    if (one->kind != DEVICE_CPU && one_is_pocl != (other->platform_kind == PLATFORM_POCL))
        return !one_is_pocl;
    return one < other;
}

/* Two platforms may offer one GPU, and any two that offer CPU devices offer the same cores. */
static bool has_better_duplicate(const device_candidate *device, const device_candidate *candidates,
                                 int count)
{
    for (const device_candidate *other = candidates; other < candidates + count; other++)
        if (other->platform_id != device->platform_id && other->kind == device->kind &&
            (device->kind == DEVICE_CPU || is_same_hardware(other, device)) &&
            is_preferred(other, device))
            return true;
    return false;
}

/* Twins are devices for which one platform gives the same UUID and address. A platform lists no
 * device twice, so they must be different ones whose PCI domains the driver has left out. */
static int count_twins(const device_candidate *device, const device_candidate *others, int count)
{
    int twins = 0;
    for (const device_candidate *other = others; other < others + count; other++)
        twins += other != device && other->platform_id == device->platform_id &&
                 is_same_hardware(other, device);
    return twins;
}

/* Devices get equal shares of the work, so an integrated GPU would hold a discrete one back. */
static void drop_integrated_gpus(rank_state *own)
{
    int kept = 0;
    for (int s = 0; s < own->count; s++)
        if (!own->row[s].device.is_integrated)
            own->row[kept++] = own->row[s];
    if (kept == 0)
        return;
    memset(own->row + kept, 0, (size_t)(own->count - kept) * sizeof *own->row);
    own->count = kept;
}

/* The option `devices`, whose form has been checked. */
static skl_status take_named_devices(rank_state *own)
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

static int device_cap(const options *settings)
{
    if (*options_get(settings, OPTION_DEVICES))
        return 0;
    uint64_t cap = options_number(settings, OPTION_DEVICES_PER_RANK);
    return cap == 0 ? INT_MAX : (int)min_of(cap, INT_MAX);
}

static skl_status refuse_no_device(const options *settings, const device_candidate *candidates,
                                   int count)
{
    char cause[CAUSE_CAPACITY] = "";
    if (count == 0 || options_is(settings, OPTION_DEVICE_TYPE, "gpu"))
        discovery_explain(count > 0, cause);
    if (count == 0)
        return FAIL(SKL_ERR_NO_DEVICE, "no OpenCL device was found: %s", cause);
    return FAIL(SKL_ERR_NO_DEVICE,
                "option device_type=%s, but there is no such device, only %d of another type, "
                "such as \"%s\"%s%s",
                options_get(settings, OPTION_DEVICE_TYPE), count, candidates[0].name,
                *cause ? ": " : "", cause);
}

skl_status rank_list_devices(rank_state *own, const device_candidate *candidates, int count)
{
    bool any_kind = options_is(own->settings, OPTION_DEVICE_TYPE, "all");
    device_kind kind = wanted_kind(own->settings, candidates, count);
    own->count = 0;
    for (int c = 0; c < count; c++) {
        device_candidate device = candidates[c];
        if ((!any_kind && device.kind != kind) ||
            has_better_duplicate(&candidates[c], candidates, count))
            continue;
        device.lacks_domain |= count_twins(&candidates[c], candidates, count) > 0;
        hwloc_obj_t location = machine_locate(own->machine, &device);
        own->row[own->count] = (visible_device){
            .present = true,
            .device = device,
            .candidate = c,
            .index = own->count,
            .earlier_twins = count_twins(&candidates[c], candidates, c),
            .distance = machine_distance(location, own->cpus),
            .locality = location ? hwloc_bitmap_first(location->cpuset) : -1,
            .max_devices = device_cap(own->settings),
        };
        own->count++;
    }
    if (own->count == 0)
        return refuse_no_device(own->settings, candidates, count);
    if (options_is(own->settings, OPTION_DEVICE_TYPE, "auto") &&
        !*options_get(own->settings, OPTION_DEVICES))
        drop_integrated_gpus(own);
    return take_named_devices(own);
}

void rank_describe(const rank_state *own, skl_placement_entry *entries)
{
    for (int s = 0; s < own->count; s++) {
        const visible_device *seen = &own->row[s];
        const device_candidate *device = &seen->device;
        hwloc_obj_t location = machine_locate(own->machine, device);
        skl_placement_entry *entry = &entries[s];
        *entry = (skl_placement_entry){
            .rank = own->rank,
            .index = seen->index,
            .identity = seen->identity,
            .driven = seen->driven,
            .drivers = seen->drivers,
            .far = machine_distance(location, own->cpus) > 0,
            .numa_node = machine_numa_node(own->machine, location),
        };
        (void)snprintf(entry->type, sizeof entry->type, "%s", device_kind_name(device->kind));
        (void)snprintf(entry->name, sizeof entry->name, "%s", device->name);
        (void)hwloc_bitmap_list_snprintf(entry->cpus, sizeof entry->cpus, own->cpus);
        if (device->has_pci)
            (void)snprintf(entry->pci_address, sizeof entry->pci_address, "%04x:%02x:%02x.%x",
                           device->pci.domain, device->pci.bus & 0xff, device->pci.device & 0xff,
                           device->pci.function & 0xf);
    }
}
