/* Opening and closing a device, with its buffer pool, kernels and the rest of its state. */
#ifndef DEVICE_SETUP_H
#define DEVICE_SETUP_H

#include "device/device.h"

/* `index` is the device's among those of the rank. Call device_close after a failure too. */
skl_status device_open(const device_candidate *identity, int index, const options *settings,
                       monitor *watched, device *opened);

/* Waits for the queue, but reports no failure: call device_finish first to hear of one. Accepts a
 * zeroed device, and leaves one. */
void device_close(device *on);

/* The variant of the kernels that the device gets: "cpu", "gpu" or "portable". */
const char *device_tuning(const device *on);

#endif
