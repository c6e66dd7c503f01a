/* The table of the macros that a source defines. The compiler's own are in predefined.h. */
#ifndef FUNCTION_MACROS_H
#define FUNCTION_MACROS_H

#include "function/predefined.h"

enum { MACRO_BUCKETS = 256 };

/* What the source last said of a name. */
typedef enum {
    MACRO_UNDEFINED, /* by #undef, which hides a macro of the compiler's too */
    MACRO_DEFINED,
    MACRO_UNMENTIONED /* #pragma pop_macro has gone back to before its first #define or #undef */
} macro_state;

typedef struct macro {
    token name;
    macro_state state;
    bool is_function_like, is_variadic;
    size_t parameter_count;
    token_list parameters; /* with the commas between them */
    token_list body;
    bool is_expanding;     /* its expansion is being rescanned; see expand.c */
    struct macro *earlier; /* the next in its list */
} macro;

/* A hash table whose records are never removed. Each #define, #undef or pop_macro puts a new
 * record at the front of the name's bucket, where it hides the older ones. So a macro that is
 * being expanded stays valid, whatever directives stand among its arguments. */
typedef struct {
    pool *memory;
    predefined_macros *predefined;
    macro *buckets[MACRO_BUCKETS];
    macro *pushed;            /* by #pragma push_macro, the latest first */
    size_t work;              /* see macro_count_work */
    size_t counter;           /* __COUNTER__ */
    const token_list *output; /* what has been preprocessed so far */
} macro_table;

/* The name's latest #define or #undef, or NULL if the source has none in force. */
macro *macro_find(const macro_table *table, const token *name);

/* `line` is what follows #define. The macro refers to its tokens. */
skl_status macro_define(macro_table *table, const token *directive, const token_list *line);
skl_status macro_undefine(macro_table *table, const token *name);
skl_status macro_push(macro_table *table, const token *name);
skl_status macro_pop(macro_table *table, const token *name);

/* Whether the source or the compiler defines the name. */
skl_status macro_is_defined(macro_table *table, const token *name, bool *is_defined);

/* The number of the parameter that a token names, or SIZE_MAX. */
size_t macro_parameter(const macro *of, const token *word);

/* Adds the tokens or characters that an expansion has made to a total, and fails past a bound. A
 * few lines of macros can expand to exponentially many tokens. */
skl_status macro_count_work(macro_table *table, const token *at, size_t amount);

/* Writes a #define for each macro that is in force. */
void macro_write_all(const macro_table *table, text *to);

#endif
