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
    const int *most;
    /* For each device, a number that devices near the same CPUs have in common. Devices are in the
     * order of the machine, so that such devices are neighbours. */
    const int *locality;
} choice_problem;

/* drives has the shape of distance. What is set in it on entry counts as load, and must be in rows
 * whose most is 0. The choice is the best one by these aims, each ahead of all that follow:
 *
 *  1. as many ranks and devices as possible have a partner;
 *  2. devices are spread evenly over ranks, and ranks over devices;
 *  3. the sum of distances is least;
 *  4. a rank's devices have one locality, and follow the order of the ranks.
 *
 * Returns false if memory ran out. */
bool choose_devices(const choice_problem *problem, bool *drives);

#endif
