/* Why OpenCL offers no GPU, as far as the installed drivers and the environment show. */
#ifndef DEVICE_DIAGNOSIS_H
#define DEVICE_DIAGNOSIS_H

#include <stdbool.h>
#include <stddef.h>

/* Writes a sentence on the cause, with what to do. `has_device` says whether a device of another
 * kind was found. If so, and there is no sign of a GPU, the sentence is empty. */
void diagnose_missing_gpu(bool has_device, char *cause, size_t size);

#endif
