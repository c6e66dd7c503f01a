/* The choice is a minimum-cost flow from ranks to devices, found by successive shortest paths.
 *
 * Each round adds one pair, along the cheapest augmenting path. Such a path starts at a rank that
 * may take another device, and ends at a device. In between it makes and breaks pairs in turn, so
 * only its two ends gain a partner. After each round the choice is the cheapest with that many
 * pairs. The rounds end when no path would give a rank or a device its first partner.
 *
 * A greedy choice would not do. When ranks see different devices, an early rank can take the only
 * one that a later rank sees, and a path is what hands it back. */
#include "placement/choice.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

/* The terms of a cost, for the objectives in choice.h. Costs are compared lexicographically. */
enum {
    UNPAIRED, /* -1 for a first partner */
    UNEVEN,   /* the partners that there were already */
    DISTANCE,
    SCATTER,  /* 1 for a device of another locality than the rank's home device */
    DISORDER, /* the squared distance between the rank and the device, when both are lined up */
    TERMS
};
typedef struct {
    int64_t term[TERMS];
} cost;

/* A rank or a device, as the search sees it. */
typedef struct {
    int partners;
    bool reached;
    int from; /* the device or rank before it on its path; -1 for the rank that starts one */
    cost path;
} vertex;

static bool cheaper(cost a, cost b)
{
    for (int t = 0; t < TERMS; t++)
        if (a.term[t] != b.term[t])
            return a.term[t] < b.term[t];
    return false;
}

static cost plus(cost a, int sign, cost b)
{
    for (int t = 0; t < TERMS; t++)
        a.term[t] += sign * b.term[t];
    return a;
}

/* Each further partner costs more than the last, which makes the cheapest spread the even one. */
static cost next_partner_cost(const vertex *v)
{
    return (cost){{[UNPAIRED] = v->partners == 0 ? -1 : 0, [UNEVEN] = v->partners}};
}

static cost pair_cost(const choice_problem *problem, int rank, int device)
{
    /* Lay the ranks evenly along a line of length 2 * ranks * devices, and the devices too. These
     * are their middles. The rank's home is the device that lies at its middle. */
    int64_t rank_middle = (2 * (int64_t)rank + 1) * problem->devices;
    int64_t device_middle = (2 * (int64_t)device + 1) * problem->ranks;
    int64_t home = rank_middle / (2 * (int64_t)problem->ranks);
    return (cost){{[DISTANCE] = problem->distance[rank * problem->devices + device],
                   [SCATTER] = problem->locality[device] != problem->locality[home],
                   [DISORDER] = (rank_middle - device_middle) * (rank_middle - device_middle)}};
}

/* Takes the path through `from` if that is cheaper. `index` is the number of `from`. */
static bool relax(vertex *to, const vertex *from, int index, int sign, cost step)
{
    cost path = plus(from->path, sign, step);
    if (!from->reached || (to->reached && !cheaper(path, to->path)))
        return false;
    *to = (vertex){.partners = to->partners, .reached = true, .from = index, .path = path};
    return true;
}

/* Bellman-Ford, since steps can be negative. A path goes from a rank to a device by making a pair,
 * which adds its cost, and on to a rank by breaking one, which takes its cost off. */
static void find_paths(const choice_problem *problem, const bool *drives, vertex *ranks,
                       vertex *devices)
{
    for (int r = 0; r < problem->ranks; r++) {
        ranks[r].reached = ranks[r].partners < problem->max_devices[r];
        ranks[r].from = -1;
        ranks[r].path = next_partner_cost(&ranks[r]);
    }
    for (int d = 0; d < problem->devices; d++)
        devices[d].reached = false;

    for (bool changed = true; changed;) {
        changed = false;
        for (int r = 0; r < problem->ranks; r++)
            for (int d = 0; d < problem->devices; d++) {
                int pair = r * problem->devices + d;
                if (problem->max_devices[r] == 0 || problem->distance[pair] == CHOICE_UNSEEN)
                    continue;
                cost step = pair_cost(problem, r, d);
                changed |= drives[pair] ? relax(&ranks[r], &devices[d], d, -1, step)
                                        : relax(&devices[d], &ranks[r], r, 1, step);
            }
    }
}

/* Where the cheapest path ends, or -1 if no path would give anything its first partner. */
static int best_end(const choice_problem *problem, const vertex *devices)
{
    int end = -1;
    cost best = {{0}};
    for (int d = 0; d < problem->devices; d++) {
        cost total = plus(devices[d].path, 1, next_partner_cost(&devices[d]));
        if (devices[d].reached && total.term[UNPAIRED] < 0 && cheaper(total, best)) {
            best = total;
            end = d;
        }
    }
    return end;
}

/* Walks back from the end of the path, making and breaking its pairs. */
static void follow_path(int device_count, bool *drives, vertex *ranks, vertex *devices, int end)
{
    devices[end].partners++;
    for (int d = end;;) {
        int r = devices[d].from;
        assert(!drives[r * device_count + d]);
        drives[r * device_count + d] = true;
        d = ranks[r].from;
        if (d < 0) {
            ranks[r].partners++;
            return;
        }
        drives[r * device_count + d] = false;
    }
}

bool choose_devices(const choice_problem *problem, bool *drives)
{
    vertex *ranks = calloc((size_t)problem->ranks + (size_t)problem->devices, sizeof *ranks);
    if (!ranks)
        return false;
    vertex *devices = ranks + problem->ranks;
    for (int r = 0; r < problem->ranks; r++)
        for (int d = 0; d < problem->devices; d++)
            devices[d].partners += drives[r * problem->devices + d];

    for (;;) {
        find_paths(problem, drives, ranks, devices);
        int end = best_end(problem, devices);
        if (end < 0)
            break;
        follow_path(problem->devices, drives, ranks, devices, end);
    }
    free(ranks);
    return true;
}
