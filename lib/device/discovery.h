/* The OpenCL devices that this process can see. */
#ifndef DEVICE_DISCOVERY_H
#define DEVICE_DISCOVERY_H

#include "base/status.h"
#include "device/candidate.h"

enum { CAUSE_CAPACITY = 768 };

/* Every available device that has OpenCL 1.2 and a compiler, in the order of platforms. Finding
 * none is no failure. The caller frees the array. */
skl_status discovery_list(device_candidate **candidates, int *count);

/* For a process whose list has no GPU: a sentence on why, with what to do. It is empty if there is
 * another device and no sign of a GPU. */
void discovery_explain(bool has_device, char cause[CAUSE_CAPACITY]);

bool discovery_has_extension(cl_device_id id, const char *extension);

#endif
