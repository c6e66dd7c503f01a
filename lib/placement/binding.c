#include "placement/binding.h"

/* The allowed CPUs near the devices that a row drives; empty if the location of one is unknown. */
static skl_status find_near_cpus(hwloc_topology_t machine, const visible_device *row, int width,
                                 hwloc_cpuset_t near)
{
    hwloc_bitmap_zero(near);
    for (const visible_device *seen = row; seen < row + width; seen++) {
        if (!seen->driven)
            continue;
        hwloc_obj_t location = machine_locate(machine, &seen->device);
        if (!location) {
            hwloc_bitmap_zero(near);
            return SKL_OK;
        }
        RETURN_IF_ERROR(cpuset_status(hwloc_bitmap_or(near, near, location->cpuset)));
    }
    return cpuset_status(hwloc_bitmap_and(near, near, hwloc_topology_get_allowed_cpuset(machine)));
}

/* Finds whether binding would leave a rank its fair share of the CPUs. Unbound, its share is the
 * allowed CPUs divided by the node's ranks. Bound, it is the near CPUs divided by its rivals: the
 * ranks that would run on any of them, itself included. A fair share of several CPUs is rounded
 * down to whole ones, since ranks rarely divide the CPUs evenly. */
static skl_status check_share(const rank_state *own, const node_table *table,
                              hwloc_const_cpuset_t near, bool *is_kept)
{
    hwloc_cpuset_t theirs;
    RETURN_IF_ERROR(cpuset_create(&theirs));
    skl_status status = SKL_OK;
    int ranks = table->ranks, rivals = 0;
    for (int r = 0; r < ranks && status == SKL_OK; r++) {
        status = find_near_cpus(own->machine, node_row(table, r), table->width, theirs);
        rivals += hwloc_bitmap_iszero(theirs) || hwloc_bitmap_intersects(theirs, near);
    }
    hwloc_bitmap_free(theirs);
    int allowed = hwloc_bitmap_weight(hwloc_topology_get_allowed_cpuset(own->machine));
    int shared_out = allowed < ranks ? allowed : allowed - allowed % ranks;
    /* near / rivals >= shared_out / ranks, without the divisions */
    *is_kept = (int64_t)hwloc_bitmap_weight(near) * ranks >= (int64_t)shared_out * rivals;
    return status;
}

skl_status binding_choose(const rank_state *own, const node_table *table, bool started_mpi,
                          hwloc_cpuset_t near)
{
    hwloc_bitmap_zero(near);
    if (!own->machine || options_is(own->settings, OPTION_BIND, "off"))
        return SKL_OK;
    if (options_is(own->settings, OPTION_BIND, "on"))
        return find_near_cpus(own->machine, own->row, own->count, near);

    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(own->machine);
    bool is_bound_already = !hwloc_bitmap_isincluded(allowed, own->cpus);
    if (!started_mpi || is_bound_already)
        return SKL_OK;

    bool keeps_share = false;
    RETURN_IF_ERROR(find_near_cpus(own->machine, own->row, own->count, near));
    RETURN_IF_ERROR(check_share(own, table, near, &keeps_share));
    if (!keeps_share)
        hwloc_bitmap_zero(near);
    return SKL_OK;
}
