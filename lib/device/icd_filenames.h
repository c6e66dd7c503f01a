/* The list of drivers in OCL_ICD_FILENAMES, as the user wrote it. */
#ifndef DEVICE_ICD_FILENAMES_H
#define DEVICE_ICD_FILENAMES_H

enum { ICD_FILENAMES_CAPACITY = 8192 };

/* Names separated by colons; empty if the variable is not set. */
void icd_filenames_read(char names[ICD_FILENAMES_CAPACITY]);

#endif
