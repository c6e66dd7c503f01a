/* A device's second queue, on which copies run beside the kernels of the first. Nothing orders the
 * two, so the host waits for a mark on one before it gives dependent work to the other. */
#ifndef DEVICE_COPY_QUEUE_H
#define DEVICE_COPY_QUEUE_H

#include "device/device.h"

typedef struct {
    cl_command_queue inactive; /* whichever of the two the device is not using now */
} copy_queue;

skl_status copy_queue_open(device *on, copy_queue *opened);

/* Accepts a zeroed one. */
void copy_queue_close(copy_queue *closed);

/* The device's commands go to the other queue until the next swap. Buffers must not be created or
 * released while they go to the copy queue, since the pool relies on the order of the first. */
void copy_queue_swap(device *on, copy_queue *second);

#endif
