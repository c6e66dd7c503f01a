/* The kinds of additional arguments. args.c has their public constructors. */
#ifndef SKELETON_ARGS_H
#define SKELETON_ARGS_H

#include "vector/vector.h"

/* The values of skl_arg.kind. A zeroed skl_arg ends a list. The order matters: numbers come first,
 * and vectors last. */
typedef enum {
    ARG_END,
    ARG_INT,
    ARG_UINT,
    ARG_REAL,
    ARG_VALUE,
    ARG_LOCAL,
    ARG_WHOLE,
    ARG_EACH,
    ARG_OWN,
    ARG_OWN_FIRST,
    ARG_OWN_COUNT,
    ARG_AROUND
} arg_kind;

/* Describes a list of arguments for check=on, which compares the text between ranks. Numbers may
 * differ between ranks, except for an operator's, so they are printed only `with_values`. */
void describe_args(const skl_arg *args, bool with_values, char *description, size_t size);

#endif
