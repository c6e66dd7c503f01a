/* The part of DLPack that needs Python.h. Only the source that cffi generates includes this. */
#ifndef PYTHON_CAPSULE_H
#define PYTHON_CAPSULE_H

#include "python/glue.h"

/* A capsule does not copy its name, so the names must be static. */
static const char *python_capsule_name(bool is_versioned)
{
    return is_versioned ? "dltensor_versioned" : "dltensor";
}

/* A consumer that takes the tensor renames the capsule, and later calls the tensor's deleter. If
 * the capsule still has its first name, nobody has taken the tensor. */
static void python_capsule_destroy(void *capsule)
{
    for (int is_versioned = 0; is_versioned <= 1; is_versioned++) {
        const char *name = python_capsule_name(is_versioned);
        if (PyCapsule_IsValid(capsule, name))
            python_tensor_destroy(PyCapsule_GetPointer(capsule, name));
    }
}

#endif
