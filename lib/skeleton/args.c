#include "skeleton/args.h"

#include <stdio.h>

skl_arg skl_int(int64_t value)
{
    return (skl_arg){.kind = ARG_INT, .as.integer = value};
}

skl_arg skl_uint(uint64_t value)
{
    return (skl_arg){.kind = ARG_UINT, .as.natural = value};
}

skl_arg skl_real(double value)
{
    return (skl_arg){.kind = ARG_REAL, .as.real = value};
}

skl_arg skl_value(const void *value, size_t size)
{
    return (skl_arg){.kind = ARG_VALUE, .size = size, .as.value = value};
}

skl_arg skl_local(size_t bytes)
{
    return (skl_arg){.kind = ARG_LOCAL, .size = bytes};
}

skl_arg skl_whole(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_WHOLE, .as.vector = vector};
}

skl_arg skl_each(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_EACH, .as.vector = vector};
}

skl_arg skl_own(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_OWN, .as.vector = vector};
}

skl_arg skl_own_first(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_OWN_FIRST, .as.vector = vector};
}

skl_arg skl_own_count(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_OWN_COUNT, .as.vector = vector};
}

skl_arg skl_around(skl_vector *vector)
{
    return (skl_arg){.kind = ARG_AROUND, .as.vector = vector};
}

static int describe_arg(const skl_arg *arg, bool with_values, char *to, size_t size)
{
    static const char *const vector_kinds[] = {"whole",     "each",      "own",
                                               "own_first", "own_count", "around"};
    if (arg->kind >= ARG_WHOLE && arg->kind <= ARG_AROUND)
        return snprintf(to, size, ", %s #%" PRIu64, vector_kinds[arg->kind - ARG_WHOLE],
                        vector_serial(arg->as.vector));
    if (arg->kind == ARG_LOCAL)
        return snprintf(to, size, ", local %zu", arg->size);
    if (arg->kind == ARG_VALUE)
        return snprintf(to, size, ", value of %zu bytes", arg->size);
    if (!with_values)
        return snprintf(to, size, ", number");
    return arg->kind == ARG_REAL ? snprintf(to, size, ", %.17g", arg->as.real)
                                 : snprintf(to, size, ", %" PRId64, arg->as.integer);
}

void describe_args(const skl_arg *args, bool with_values, char *description, size_t size)
{
    size_t length = 0;
    description[0] = '\0';
    for (; args && args->kind != ARG_END && length < size; args++)
        length += (size_t)describe_arg(args, with_values, description + length, size - length);
}
