/* Where the environment tells the OpenCL loader to look for drivers. */
#ifndef DEVICE_LOADER_H
#define DEVICE_LOADER_H

#include <stdbool.h>

/* The folder of .icd files, and the variable that names it; the latter is NULL if none is set. */
const char *loader_folder(void);
const char *loader_folder_variable(void);

/* Whether the user has chosen the drivers, by naming another folder than the usual one. */
bool loader_has_custom_folder(void);

/* The drivers in OCL_ICD_FILENAMES as the user wrote them, separated by colons; empty if the
 * variable is not set. */
enum { ICD_FILENAMES_CAPACITY = 8192 };
void loader_filenames(char names[ICD_FILENAMES_CAPACITY]);

#endif
