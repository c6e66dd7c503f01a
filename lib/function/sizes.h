/* Lays out a source's types and variables as a C compiler would, well enough for estimates and
 * warnings. What it cannot read counts as one int, and a length that it cannot work out as 1. */
#ifndef FUNCTION_SIZES_H
#define FUNCTION_SIZES_H

#include "function/declarations.h"
#include "function/element_type.h"

/* How a host might have declared its own float2 and the like. All zeros is the device's way. */
typedef struct {
    /* Bit n: the nth distinct vector type of the source is aligned to no more than
     * `largest_alignment`, or to its scalar's size if that is more. */
    uint64_t loose_types;
    uint64_t largest_alignment;
    bool has_three_lanes; /* a float3 is three floats, not four */
} vector_layout;

typedef struct {
    const token *name;
    uint64_t offset;
    uint64_t size;
    bool is_array;
} field_place;

typedef struct {
    field_place *fields; /* of all structs, in order; to be freed */
    size_t field_count, field_capacity;
    size_t vector_types; /* how many distinct ones stand in the source, other than as cl_ types */
    bool has_other_size; /* a registered type that the source defines came out another size */
    uint64_t private_bytes; /* of the parameters, results and variables of the counted functions */
    uint64_t local_bytes;   /* of their __local variables */
} source_sizes;

/* `is_counted` has an entry for each of the unit's names, or is NULL for none. */
skl_status sizes_measure(const translation_unit *unit, const element_type *registered,
                         vector_layout vectors, const bool *is_counted, source_sizes *result);

#endif
