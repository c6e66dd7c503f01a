/* The macros that a source defines. */
#ifndef FUNCTION_MACROS_H
#define FUNCTION_MACROS_H

#include "function/predefined.h"

enum { MACRO_BUCKETS = 256 };

typedef struct macro {
    token name;
    bool is_defined; /* false for the record of an #undef, which hides the compiler's macro too */
    bool takes_arguments, is_variadic;
    size_t parameter_count;
    token_list parameters; /* with the commas between them */
    token_list body;
    bool is_expanding;
    struct macro *earlier; /* in its bucket, where the latest record of a name is in force */
} macro;

typedef struct {
    pool *memory;
    predefined_macros *predefined;
    macro *buckets[MACRO_BUCKETS];
    macro *pushed;            /* by #pragma push_macro, the latest first */
    size_t steps;             /* of expansion so far, which are bounded */
    size_t counter;           /* __COUNTER__ */
    const token_list *output; /* what has been preprocessed so far */
} macro_table;

/* The record in force, or NULL if the source has said nothing of the name. */
macro *macro_find(const macro_table *table, const token *name);

/* `line` is what follows #define. The macro refers to its tokens. */
skl_status macro_define(macro_table *table, const token *directive, const token_list *line);
skl_status macro_undefine(macro_table *table, const token *name);
skl_status macro_push(macro_table *table, const token *name);
skl_status macro_pop(macro_table *table, const token *name);

/* By the source or by the compiler. */
skl_status macro_is_defined(macro_table *table, const token *name, bool *is_defined);

/* The number of the parameter that a token names, or SIZE_MAX. */
size_t macro_parameter(const macro *of, const token *word);

/* Counts work, and fails past a bound on what a mistaken set of macros can cost. */
skl_status macro_take_steps(macro_table *table, const token *at, size_t steps);

/* Writes a #define for each macro that is in force. */
void macro_write_all(const macro_table *table, text *to);

#endif
