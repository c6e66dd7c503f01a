/**
 * @file
 * Which rank drives which device. The rules of skelter.h hold here too.
 */
#ifndef SKELTER_PLAN_H
#define SKELTER_PLAN_H

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup skelter_placement Placement
 * Which devices the ranks were given, or would be given on another machine.
 *
 * Include skelter_plan.h. The program `skelter-info` prints the same facts.
 * @{
 */

/**
 * One device as one rank sees it, whether the rank drives it or not.
 *
 * Only devices of the kind that the option `device_type` asks for have entries. Under
 * `device_type=auto`, an integrated GPU has one only if there is no discrete GPU, or if the option
 * `devices` is set. Text that does not fit in its field is cut.
 */
typedef struct {
    int rank;      /**< The rank that sees the device. */
    int index;     /**< The device's number in the option `devices` on this rank. */
    int identity;  /**< A number for the device that is the same on all ranks of the node. It is -1
                        for a CPU device, since each rank has its own. */
    int driven;    /**< 1 if this rank drives the device, and otherwise 0. */
    int drivers;   /**< How many ranks of the context drive it: 0 if it is idle, and more than 1 if
                        it is shared. */
    int far;       /**< 1 if none of the rank's CPUs is among those nearest to the device. */
    int numa_node; /**< The device's NUMA node, or -1 if that is unknown. */
    char type[8];  /**< gpu, cpu or other. */
    char pci_address[20]; /**< Such as `0002:01:00.0`, or empty if it is unknown. */
    char name[128];       /**< The device's name. */
    char cpus[256];       /**< The CPUs on which the rank may run, such as `0-5,12-17`. */
} skl_placement_entry;

/**
 * Tells which devices this rank sees, and which of them it drives.
 *
 * @param context The context.
 * @param[out] entries An array of this rank's entries, which lives as long as the context.
 * @param[out] count The number of entries.
 * @return SKL_OK, unless a pointer is NULL.
 * @local
 */
skl_status skl_placement(const skl_context *context, const skl_placement_entry **entries,
                         int *count);

/**
 * Works out which GPUs ranks would drive on a machine that a file describes.
 *
 * It assumes that all of the ranks run on that machine, and that Skelter starts MPI. It needs
 * neither MPI nor devices itself. An error is always returned, whatever the option `errors` says.
 *
 * @param topology The path of the machine's hwloc XML file.
 * @param ranks The number of ranks, from 1 to 1024.
 * @param cpus NULL if the launcher binds no rank. Otherwise, for each rank, the CPUs to which it is
 *     bound, as a list such as `"0-5,12"`.
 * @param options NULL, or options as for skl_init().
 * @param[out] entries A new array of all ranks' entries, in rank order. Free it with `free`.
 * @param[out] count The number of entries.
 * @retval SKL_ERR_ARGUMENT ranks is out of range, an option is bad, or a list of CPUs is malformed
 *     or names a CPU that the machine lacks.
 * @retval SKL_ERR_IO The topology cannot be read.
 * @retval SKL_ERR_NO_DEVICE The machine has no GPU, or none that the options allow.
 * @local
 */
skl_status skl_plan(const char *topology, int ranks, const char *const *cpus, const char *options,
                    skl_placement_entry **entries, int *count);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
