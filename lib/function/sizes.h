/* Works out the sizes of a source's types and variables as a C compiler would. It serves to
 * estimate how much private and local memory a function needs, and to compare a struct's layout
 * on host and device. The results are approximate: a type that cannot be read counts as an int,
 * and an array length that cannot be evaluated as 1. */
#ifndef FUNCTION_SIZES_H
#define FUNCTION_SIZES_H

#include "function/declarations.h"
#include "function/element_type.h"

/* How a host might have declared its own float2 and the like. All zeros is the device's way. */
typedef struct {
    /* Bit n is set if the source's nth distinct vector type is a plain struct on the host. It is
     * then aligned to at most `max_alignment`, but to at least the size of its scalar. */
    uint64_t plain_types;
    uint64_t max_alignment;
    bool has_three_lanes; /* a plain float3 is three floats, not four */
} vector_layout;

typedef struct {
    const token *name; /* NULL for an anonymous member */
    uint64_t offset;   /* in its own struct */
    uint64_t size;
    bool is_array;
} field_layout;

typedef struct {
    field_layout *fields; /* of all structs, in order; free it after a failure too */
    size_t field_count, field_capacity;
    size_t vector_types; /* how many distinct ones stand in the source, other than as cl_ types */
    bool has_other_size; /* a typedef of a registered type's name does not have that type's size */
    uint64_t private_bytes; /* of the parameters, results and variables of the counted functions */
    uint64_t local_bytes;   /* of their __local variables */
} source_sizes;

/* `is_counted` says for each of the unit's names whether it is a function whose variables count.
 * With NULL, none does. */
skl_status sizes_measure(const translation_unit *unit, const element_type *registered,
                         vector_layout vectors, const bool *is_counted, source_sizes *result);

#endif
