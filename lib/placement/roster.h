/* What the ranks of one node see, pooled: which sightings are of one device, and who drives it. */
#ifndef PLACEMENT_ROSTER_H
#define PLACEMENT_ROSTER_H

#include "device/discovery.h"

/* One device as one rank sees it. Plain data, which ranks exchange. */
typedef struct {
    bool present; /* rows are padded to one width */
    device_candidate device;
    int candidate; /* its index in the rank's own list */
    int index;     /* what the option `devices` calls it */
    int twin;      /* how many earlier devices of that list have the same UUID and address */
    int distance, locality;
    int most; /* the rank's cap; 0 if it names its devices itself, by setting `driven` */

    /* The outcome, as in skl_placement_entry. */
    bool driven;
    int identity, drivers;
} sighting;

/* For qsort: two device_candidates by PCI address. */
int in_pci_order(const void *first, const void *second);

/* Whether two devices that each have a UUID or a PCI address are one. */
bool is_same_hardware(const device_candidate *a, const device_candidate *b);

/* Fills in the outcome for a row of `width` sightings from each rank. */
skl_status roster_decide(sighting *rows, int ranks, int width);

#endif
