#include "placement/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "device/process_state.h"

enum { CLASS_VGA = 0x0300, CLASS_3D = 0x0302, CLASS_DISPLAY = 0x0380, CLASS_ACCELERATOR = 0x1200 };
enum { VENDOR_NVIDIA = 0x10de };

/* These would start every vendor's driver and look for X displays, and only PCI is needed. Turning
 * one off fails where it is not installed, which is as good. */
static void leave_out_drivers(hwloc_topology_t machine)
{
    static const char *const components[] = {"opencl", "cuda", "nvml", "rsmi", "levelzero", "gl"};
    for (size_t c = 0; c < COUNT_OF(components); c++)
        (void)hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                            components[c]);
}

skl_status machine_load(const char *path, bool here, hwloc_topology_t *machine)
{
    if (*path && access(path, R_OK) != 0)
        return FAIL(SKL_ERR_IO, "cannot read the topology %s: %s", path, strerror(errno));

    /* CPUs that a scheduler withholds are kept, or devices near them would seem near to all. */
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
    if (here && *path)
        flags |=
            HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_THISSYSTEM_ALLOWED_RESOURCES;

    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded) != 0)
        return FAIL(SKL_ERR_MEMORY, "hwloc cannot start: %s", strerror(errno));
    leave_out_drivers(loaded);
    if (hwloc_topology_set_flags(loaded, flags) == 0 &&
        hwloc_topology_set_io_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
        (!*path || hwloc_topology_set_xml(loaded, path) == 0) &&
        DRIVER_CALL(hwloc_topology_load(loaded)) == 0) {
        *machine = loaded;
        return SKL_OK;
    }

    if (*path)
        message_set("the topology %s is not XML that this hwloc reads; write it with "
                    "`lstopo --of xml`",
                    path);
    else
        message_set("hwloc cannot read this machine's topology: %s; give a file as the option "
                    "topology",
                    strerror(errno));
    hwloc_topology_destroy(loaded);
    return SKL_ERR_IO;
}

void machine_unload(hwloc_topology_t machine)
{
    if (machine)
        hwloc_topology_destroy(machine);
}

/* The device at that address in any PCI domain, or NULL unless there is exactly one. */
static hwloc_obj_t find_in_any_domain(hwloc_topology_t machine, const device_candidate *device)
{
    hwloc_obj_t found = NULL;
    for (hwloc_obj_t next = NULL; (next = hwloc_get_next_pcidev(machine, next));) {
        const struct hwloc_pcidev_attr_s *pci = &next->attr->pcidev;
        if (pci->bus != device->pci.bus || pci->dev != device->pci.device ||
            pci->func != device->pci.function)
            continue;
        if (found)
            return NULL;
        found = next;
    }
    return found;
}

hwloc_obj_t machine_locate(hwloc_topology_t machine, const device_candidate *device)
{
    if (!machine || !device->has_pci)
        return NULL;
    hwloc_obj_t found =
        device->lacks_domain
            ? find_in_any_domain(machine, device)
            : hwloc_get_pcidev_by_busid(machine, device->pci.domain, device->pci.bus,
                                        device->pci.device, device->pci.function);
    return found ? hwloc_get_non_io_ancestor_obj(machine, found) : NULL;
}

int machine_distance(hwloc_obj_t location, hwloc_const_cpuset_t cpus)
{
    int levels = 0;
    for (; location && location->parent && !hwloc_bitmap_intersects(location->cpuset, cpus);
         levels++)
        location = location->parent;
    return levels;
}

int machine_numa_node(hwloc_topology_t machine, hwloc_obj_t location)
{
    hwloc_obj_t node = NULL;
    while (location && (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node)))
        if (hwloc_bitmap_isincluded(location->cpuset, node->cpuset))
            return (int)node->os_index;
    return -1;
}

/* What a compute driver called the device when the topology was written, or NULL. */
static const char *driver_model(hwloc_obj_t device)
{
    const char *model = NULL;
    for (hwloc_obj_t child = device->io_first_child; child && !model; child = child->next_sibling)
        model = hwloc_obj_get_info_by_name(child, "GPUModel");
    return model;
}

/* A server's console adapter is of the VGA class too, so that class alone does not tell. */
static bool is_gpu(hwloc_obj_t device)
{
    unsigned class = device->attr->pcidev.class_id;
    return class == CLASS_3D || class == CLASS_DISPLAY || class == CLASS_ACCELERATOR ||
           (class == CLASS_VGA &&
            (device->attr->pcidev.vendor_id == VENDOR_NVIDIA || driver_model(device)));
}

static device_candidate as_candidate(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    device_candidate gpu = {
        .kind = DEVICE_GPU, .has_pci = true, .pci = {pci->domain, pci->bus, pci->dev, pci->func}};
    const char *name = driver_model(device);
    if (!name)
        name = hwloc_obj_get_info_by_name(device, "PCIDevice");
    if (name)
        (void)snprintf(gpu.name, sizeof gpu.name, "%s", name);
    else
        (void)snprintf(gpu.name, sizeof gpu.name, "GPU %04x:%04x", pci->vendor_id, pci->device_id);
    return gpu;
}

skl_status machine_list_gpus(hwloc_topology_t machine, device_candidate **gpus, int *count)
{
    RETURN_IF_ERROR(
        ALLOCATE(*gpus, (size_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PCI_DEVICE)));
    *count = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(machine, device));)
        if (is_gpu(device))
            (*gpus)[(*count)++] = as_candidate(device);
    return SKL_OK;
}

skl_status machine_read_binding(hwloc_cpuset_t cpus)
{
    cpu_set_t mask[16]; /* more CPUs than Linux can be built for */
    if (sched_getaffinity(0, sizeof mask, mask) != 0)
        return FAIL(SKL_ERR_IO, "cannot read the CPU binding: %s", strerror(errno));
    hwloc_bitmap_zero(cpus);
    for (unsigned cpu = 0; cpu < 8 * sizeof mask; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask, mask))
            RETURN_IF_ERROR(cpuset_status(hwloc_bitmap_set(cpus, cpu)));
    return SKL_OK;
}
