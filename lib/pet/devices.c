#include "pet/devices.h"

#include "skelter_plan.h"

#include <assert.h>
#include <string.h>

/* Whether any device of any rank has a property with another value than this one. */
static skl_status any_device_differs(skl_context *context, const char *property, const char *value,
                                     bool *differs)
{
    uint64_t any = false;
    for (int device = 0; device < skl_local_device_count(context); device++) {
        const char *found;
        RETURN_IF_ERROR(skl_device_property(context, device, property, &found));
        any |= strcmp(found, value) != 0;
    }
    RETURN_IF_ERROR(max_over_ranks(context, &any));
    *differs = any;
    return SKL_OK;
}

static skl_status add_over_node(skl_context *context, int *value)
{
    MPI_Comm node;
    int code = MPI_Comm_split_type(skl_communicator(context), MPI_COMM_TYPE_SHARED, 0,
                                   MPI_INFO_NULL, &node);
    if (code == MPI_SUCCESS) {
        code = MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, node);
        (void)MPI_Comm_free(&node);
    }
    return code == MPI_SUCCESS
               ? SKL_OK
               : FAIL(context, SKL_ERR_MPI, "MPI failed with %d among a node's ranks", code);
}

/* The largest number of devices, over all ranks, that draw on one memory. A card, or a MIG slice of
 * one, has its own, which only the ranks that drive it share. Devices without a PCI address, such
 * as CPUs, are taken to share their node's. */
static skl_status count_sharers(skl_context *context, uint64_t *sharers)
{
    const skl_placement_entry *entries;
    int count, in_node_memory = 0;
    RETURN_IF_ERROR(skl_placement(context, &entries, &count));
    *sharers = 1;
    for (const skl_placement_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->driven && !*entry->pci_address)
            in_node_memory++;
        else if (entry->driven)
            *sharers = max_of(*sharers, (uint64_t)entry->drivers);
    }
    RETURN_IF_ERROR(add_over_node(context, &in_node_memory));
    *sharers = max_of(*sharers, (uint64_t)in_node_memory);
    return max_over_ranks(context, sharers);
}

static skl_status find_whether_peers(skl_context *context, bool *are_peers)
{
    uint64_t any_other = false;
    for (int device = 0; device < skl_local_device_count(context); device++)
        for (int other = 0; other < skl_device_count(context); other++) {
            const char *transport;
            RETURN_IF_ERROR(skl_transport(context, device, other, &transport, NULL));
            any_other |= strcmp(transport, "peer") != 0 && strcmp(transport, "self") != 0;
        }
    RETURN_IF_ERROR(max_over_ranks(context, &any_other));
    *are_peers = !any_other;
    return SKL_OK;
}

skl_status devices_describe(skl_context *context, device_set *devices)
{
    uint64_t work_group, local_memory, compute_units, sharers;
    bool any_is_no_gpu;
    *devices = (device_set){.count = (uint64_t)skl_device_count(context)};
    RETURN_IF_ERROR(skl_device_limit(context, "work_group", &work_group));
    RETURN_IF_ERROR(skl_device_limit(context, "local_memory", &local_memory));
    RETURN_IF_ERROR(skl_device_limit(context, "compute_units", &compute_units));
    RETURN_IF_ERROR(skl_device_limit(context, "global_memory", &devices->memory));
    RETURN_IF_ERROR(skl_device_limit(context, "allocation", &devices->allocation));
    /* Tiles are slow on a CPU, but the loops would be hopeless on a GPU. */
    RETURN_IF_ERROR(any_device_differs(context, "tuning", "cpu", &devices->tiled));
    RETURN_IF_ERROR(any_device_differs(context, "type", "gpu", &any_is_no_gpu));
    RETURN_IF_ERROR(count_sharers(context, &sharers));
    RETURN_IF_ERROR(find_whether_peers(context, &devices->are_peers));

    devices->are_gpus = !any_is_no_gpu;
    /* A tenth is left for the driver, for Skelter's staging buffers, and for the caller's
     * chunks. */
    devices->memory = devices->memory / 10 * 9 / sharers;
    devices->compute_units = compute_units;
    size_t group = 1024;
    while (group > work_group)
        group /= 2;
    devices->small_group = min_of(group, 64);
    /* The back projector needs many work-items, to hide the wait for its atomics. The forward
     * projector has half as many, so that each has the registers to overlap its own loads. In both,
     * a group of rays fills most of a work-group's registers. */
    devices->back_group = group;
    devices->forward_group = group == 1024 ? group / 2 : group;
    devices->group_rays = devices->tiled ? 4 * group : devices->small_group;
    /* Short segments have smaller bounding boxes, and spread a small batch over more of a GPU. */
    devices->segments = devices->tiled ? MAX_SEGMENTS : MAX_SEGMENTS / 2;
    devices->tile_cells = (min_of(local_memory, 48 << 10) - 1024) / sizeof(float);
    assert(devices->forward_group <= devices->back_group);
    assert(!devices->tiled || (devices->group_rays % devices->forward_group == 0 &&
                               devices->group_rays % devices->back_group == 0));
    return SKL_OK;
}
