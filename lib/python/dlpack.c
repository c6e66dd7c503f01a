/* A lent part as a DLPack tensor.
 *
 * A consumer calls a tensor's deleter when it likes: on any thread, without Python's lock, or while
 * the interpreter shuts down. So the deleters are in C, and touch nothing of Python's. */
#include "glue.h"

#include <stdlib.h>

/* The binary interface of DLPack 1.0, whose header is not packaged widely enough to depend on. */
enum { DEVICE_IS_CUDA = 2, FLAG_READ_ONLY = 1 };

typedef struct {
    void *data;
    int32_t device_type, device_ordinal;
    int32_t axis_count;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides; /* the strides are in values, not in bytes */
    uint64_t byte_offset;
} tensor; /* DLTensor */

typedef struct unversioned_tensor {
    tensor contents;
    void *owner;
    void (*deleter)(struct unversioned_tensor *self);
} unversioned_tensor; /* DLManagedTensor */

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    tensor contents;
} versioned_tensor; /* DLManagedTensorVersioned */

/* The union comes first, so the address that a consumer gets is that of the whole. */
struct python_tensor {
    union {
        unversioned_tensor unversioned;
        versioned_tensor versioned;
    };
    int64_t shape[2], strides[2];
    skl_cuda_memory *memory;
};

void python_tensor_destroy(python_tensor *destroyed)
{
    skl_cuda_memory_release(destroyed->memory);
    free(destroyed);
}

static void delete_unversioned(unversioned_tensor *self)
{
    python_tensor_destroy(self->owner);
}

static void delete_versioned(versioned_tensor *self)
{
    python_tensor_destroy(self->owner);
}

python_tensor *python_tensor_create(const skl_cuda_part *part, const python_tensor_format *format)
{
    python_tensor *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    bool has_rows = format->row_length > 0;
    *made = (python_tensor){.shape = {(int64_t)part->count, format->row_length},
                            .strides = {has_rows ? format->row_length : 1, 1},
                            .memory = part->memory};
    skl_cuda_memory_retain(made->memory);
    const tensor contents = {.data = part->data,
                             .device_type = DEVICE_IS_CUDA,
                             .device_ordinal = format->device,
                             .axis_count = has_rows ? 2 : 1,
                             .type_code = format->type_code,
                             .type_bits = format->type_bits,
                             .type_lanes = 1,
                             .shape = made->shape,
                             .strides = made->strides};
    if (format->is_versioned)
        made->versioned = (versioned_tensor){.major = 1,
                                             .owner = made,
                                             .deleter = delete_versioned,
                                             .flags = format->is_read_only ? FLAG_READ_ONLY : 0,
                                             .contents = contents};
    else
        made->unversioned = (unversioned_tensor){contents, made, delete_unversioned};
    return made;
}
