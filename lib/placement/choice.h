/* Which rank of a node drives which of its devices: a pure function of what each rank sees. */
#ifndef PLACEMENT_CHOICE_H
#define PLACEMENT_CHOICE_H

#include <stdbool.h>

enum { CHOICE_UNSEEN = -1 };

typedef struct {
    int ranks, devices;
    /* Row r holds rank r's distance to each device: 0 if near, or CHOICE_UNSEEN. */
    const int *distance;
    /* For each rank, the most devices that it may be given. */
    const int *max_devices;
    /* For each device, a number that devices near the same CPUs have in common. Devices are in the
     * order of the machine, so that such devices are neighbours. */
    const int *locality;
} choice_problem;

/* Sets drives[r * devices + d] if rank r is to drive device d; the two are then partners. Pairs
 * that are set on entry are kept and count as load. They must be of ranks whose max_devices is 0.
 * The choice is the best by these objectives, each of which outweighs all that follow:
 *
 *  1. as many ranks and devices as possible have a partner;
 *  2. devices are spread evenly over ranks, and ranks over devices;
 *  3. the sum of distances is minimal;
 *  4. a rank's devices have one locality, and follow the order of the ranks.
 *
 * Returns false if memory ran out. */
bool choose_devices(const choice_problem *problem, bool *drives);

#endif
