/* The OpenCL devices that this process can see. */
#ifndef DEVICE_DISCOVERY_H
#define DEVICE_DISCOVERY_H

#include <CL/cl.h>
#include <stdbool.h>

#include "base/status.h"
#include "device/drivers.h"

enum { DEVICE_TEXT = 128, UUID_BYTES = 16, CAUSE_CAPACITY = 768 };

typedef enum { DEVICE_GPU, DEVICE_CPU, DEVICE_OTHER } device_kind;

/* Plain data, so that ranks can exchange it; the handles mean nothing on another rank. */
typedef struct {
    cl_platform_id platform_id;
    cl_device_id id;
    device_kind kind;
    platform_kind platform_kind;
    bool is_integrated; /* a GPU whose memory is the host's */
    char name[DEVICE_TEXT], platform[DEVICE_TEXT], driver[DEVICE_TEXT];
    bool has_uuid, has_pci;
    bool lacks_domain; /* the PCI address may be that of other devices too */
    unsigned char uuid[UUID_BYTES];
    struct {
        unsigned domain, bus, device, function;
    } pci;
} device_candidate;

/* Every available device that has OpenCL 1.2 and a compiler, in the order of platforms. Finding
 * none is no failure. The caller frees the array. */
skl_status discovery_list(device_candidate **candidates, int *count);

/* For a process whose list has no GPU: a sentence on why, with what to do. It is empty if there is
 * another device and no sign of a GPU. */
void discovery_explain(bool has_device, char cause[CAUSE_CAPACITY]);

bool discovery_has_extension(cl_device_id id, const char *extension);

#endif
