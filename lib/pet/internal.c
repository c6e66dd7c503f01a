#include "pet/internal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void describe_failure(const skl_context *context, skl_status status, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)skl_fail(context, status, message);
}

skl_status check_type(const skl_context *context, const skl_vector *vector, const char *type,
                      const char *what)
{
    if (!vector)
        return FAIL(context, SKL_ERR_ARGUMENT, "%s is NULL", what);
    if (strcmp(skl_vector_type(vector), type) != 0)
        return FAIL(context, SKL_ERR_TYPE, "%s has elements of %s, and must have %s", what,
                    skl_vector_type(vector), type);
    return SKL_OK;
}

skl_status check_events_and_pairs(const skl_context *context, const char *caller,
                                  const skl_vector *pairs, const skl_vector *events)
{
    RETURN_IF_ERROR(check_type(context, pairs, "uint2", "the vector of pairs"));
    RETURN_IF_ERROR(check_type(context, events, "skl_pet_event", "the vector of events"));
    if (skl_vector_length(pairs) != skl_vector_length(events))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "%s: there are %" PRIu64 " pairs for %" PRIu64 " events", caller,
                    skl_vector_length(pairs), skl_vector_length(events));
    return SKL_OK;
}

void *allocate_on_all(skl_context *context, uint64_t count, size_t size)
{
    void *memory = calloc(max_of(count, 1), size);
    skl_status status = SKL_OK;
    if (!memory)
        status = FAIL(context, SKL_ERR_MEMORY, "cannot allocate %.0f bytes of host memory",
                      (double)count * (double)size);
    if (skl_agree(context, status) == SKL_OK)
        return memory;
    free(memory);
    return NULL;
}

skl_status max_over_ranks(skl_context *context, uint64_t *value)
{
    int code =
        MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_UINT64_T, MPI_MAX, skl_communicator(context));
    return code == MPI_SUCCESS ? SKL_OK
                               : FAIL(context, SKL_ERR_MPI, "MPI_Allreduce failed with %d", code);
}

skl_status make_table(skl_context *context, const char *type, uint64_t length, const void *values,
                      skl_vector **table)
{
    RETURN_IF_ERROR(skl_vector_create(context, type, length, table));
    RETURN_IF_ERROR(skl_vector_distribute(*table, SKL_COPY));
    return values ? skl_vector_write(*table, 0, length, values) : SKL_OK;
}
