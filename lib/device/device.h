/* An open device, and the ways to wait for its queue. Commands run in the order in which they were
 * queued, while the host goes on. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "base/options.h"
#include "device/discovery.h"
#include "device/failure.h"
#include "device/state.h"

/* Makes the device start on what is queued, and does not wait. */
skl_status device_flush(device *on);

/* Waits for everything that is queued. */
skl_status device_finish(device *on);

/* The same, but reports no failure. It is for error paths, before they free memory that a queued
 * command may be using. */
void device_drain(device *on);

/* A mark is an OpenCL marker event: it completes when everything queued before it has. device_mark
 * replaces *mark, which is NULL or an earlier mark. device_await waits for it and sets it to NULL;
 * it does nothing if it is NULL already. */
skl_status device_mark(device *on, cl_event *mark);
skl_status device_await(device *on, cl_event *mark);

/* Call it after queueing a command. A queued command takes host memory, so this waits when the
 * host is thousands of commands ahead of the device. */
skl_status device_count_command(device *on);

#endif
