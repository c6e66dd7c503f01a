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

/* PoCL can offer a GPU through CUDA, but the vendor's own driver has the tuned paths. */
static bool is_preferred(const device_candidate *one, const device_candidate *other)
{
    bool one_is_pocl = one->platform_kind == PLATFORM_POCL;
    if (one->kind != DEVICE_CPU && one_is_pocl != (other->platform_kind == PLATFORM_POCL))
        return !one_is_pocl;
    return one < other;
}

/* Two platforms may offer one GPU, and any two that offer CPU devices offer the same cores. */
static bool is_better_offered(const device_candidate *device, const device_candidate *candidates,
                              int count)
{
    for (const device_candidate *other = candidates; other < candidates + count; other++)
        if (other->platform_id != device->platform_id && other->kind == device->kind &&
            (device->kind == DEVICE_CPU || is_same_hardware(other, device)) &&
            is_preferred(other, device))
            return true;
    return false;
}

/* A platform lists no device twice. If it says the same of two, it has left out the PCI domain. */
static int count_twins(const device_candidate *device, const device_candidate *others, int count)
{
    int twins = 0;
    for (const device_candidate *other = others; other < others + count; other++)
        twins += other != device && other->platform_id == device->platform_id &&
                 is_same_hardware(other, device);
    return twins;
}

/* Devices get equal shares of the work, so an integrated GPU would hold a discrete one back. */
static void drop_integrated_gpus(seat *own)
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

skl_status seat_survey(seat *own, const device_candidate *candidates, int count)
{
    bool any_kind = options_is(own->settings, OPTION_DEVICE_TYPE, "all");
    device_kind kind = wanted_kind(own->settings, candidates, count);
    own->count = 0;
    for (int c = 0; c < count; c++) {
        device_candidate device = candidates[c];
        if ((!any_kind && device.kind != kind) ||
            is_better_offered(&candidates[c], candidates, count))
            continue;
        device.lacks_domain |= count_twins(&candidates[c], candidates, count) > 0;
        hwloc_obj_t place = machine_place(own->machine, &device);
        own->row[own->count] = (sighting){
            .present = true,
            .device = device,
            .candidate = c,
            .index = own->count,
            .twin = count_twins(&candidates[c], candidates, c),
            .distance = machine_distance(place, own->cpus),
            .locality = place ? hwloc_bitmap_first(place->cpuset) : -1,
            .most = most_devices(own->settings),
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

/* The allowed CPUs near the devices that a row drives; empty if the place of one is unknown. */
static skl_status find_near_cpus(hwloc_topology_t machine, const sighting *row, int width,
                                 hwloc_cpuset_t near)
{
    hwloc_bitmap_zero(near);
    for (const sighting *seen = row; seen < row + width; seen++) {
        if (!seen->driven)
            continue;
        hwloc_obj_t place = machine_place(machine, &seen->device);
        if (!place) {
            hwloc_bitmap_zero(near);
            return SKL_OK;
        }
        RETURN_IF_ERROR(set_status(hwloc_bitmap_or(near, near, place->cpuset)));
    }
    return set_status(hwloc_bitmap_and(near, near, hwloc_topology_get_allowed_cpuset(machine)));
}

/* Unbound, a rank's share is the allowed CPUs divided by the node's ranks. Bound, it is the near
 * CPUs divided by the ranks that would run on any of them. A share of several CPUs may lose a
 * fraction of one, since ranks rarely divide CPUs evenly. */
static skl_status check_share(const seat *own, const sighting *rows, int ranks, int width,
                              hwloc_const_cpuset_t near, bool *is_kept)
{
    hwloc_cpuset_t theirs;
    RETURN_IF_ERROR(set_create(&theirs));
    skl_status status = SKL_OK;
    int rivals = 0;
    for (int r = 0; r < ranks && status == SKL_OK; r++) {
        status = find_near_cpus(own->machine, rows + (ptrdiff_t)r * width, width, theirs);
        rivals += hwloc_bitmap_iszero(theirs) || hwloc_bitmap_intersects(theirs, near);
    }
    hwloc_bitmap_free(theirs);
    int allowed = hwloc_bitmap_weight(hwloc_topology_get_allowed_cpuset(own->machine));
    int shared_out = allowed < ranks ? allowed : allowed - allowed % ranks;
    *is_kept = (int64_t)hwloc_bitmap_weight(near) * ranks >= (int64_t)shared_out * rivals;
    return status;
}

skl_status seat_find_binding(const seat *own, const sighting *rows, int ranks, int width,
                             bool started_mpi, hwloc_cpuset_t near)
{
    hwloc_bitmap_zero(near);
    if (!own->machine || options_is(own->settings, OPTION_BIND, "off"))
        return SKL_OK;
    if (options_is(own->settings, OPTION_BIND, "on"))
        return find_near_cpus(own->machine, own->row, own->count, near);
    if (!started_mpi ||
        !hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(own->machine), own->cpus))
        return SKL_OK;

    bool keeps_share = false;
    RETURN_IF_ERROR(find_near_cpus(own->machine, own->row, own->count, near));
    RETURN_IF_ERROR(check_share(own, rows, ranks, width, near, &keeps_share));
    if (!keeps_share)
        hwloc_bitmap_zero(near);
    return SKL_OK;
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
            .index = seen->index,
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
