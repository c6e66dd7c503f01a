/* What discovery knows of a device before it is opened. Placement chooses among these. */
#ifndef DEVICE_CANDIDATE_H
#define DEVICE_CANDIDATE_H

#include <CL/cl.h>
#include <stdbool.h>

#include "device/drivers.h"

enum { DEVICE_TEXT = 128, UUID_BYTES = 16 };

typedef enum { DEVICE_GPU, DEVICE_CPU, DEVICE_OTHER } device_kind;

static inline const char *device_kind_name(device_kind kind)
{
    return kind == DEVICE_GPU ? "gpu" : kind == DEVICE_CPU ? "cpu" : "other";
}

/* Plain data, so that ranks can exchange it; the handles mean nothing on another rank. */
typedef struct {
    cl_platform_id platform_id;
    cl_device_id id;
    device_kind kind;
    platform_kind platform_kind;
    bool is_integrated; /* a GPU whose memory is the host's */
    char name[DEVICE_TEXT], platform[DEVICE_TEXT], driver[DEVICE_TEXT];
    bool has_uuid, has_pci;
    bool lacks_domain; /* the driver omits the PCI domain, so other devices may have this address */
    unsigned char uuid[UUID_BYTES];
    struct {
        unsigned domain, bus, device, function;
    } pci;
} device_candidate;

#endif
