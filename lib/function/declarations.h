/* What a source declares at its top level. */
#ifndef FUNCTION_DECLARATIONS_H
#define FUNCTION_DECLARATIONS_H

#include "function/tokens.h"

/* All members but `name` are indices into the preprocessed code. */
typedef struct {
    const token *name;
    size_t start;                 /* of the whole declaration */
    size_t at;                    /* of the name */
    size_t body, end;             /* of a function's definition; both 0 for anything else */
    size_t shared_end, own_start; /* of what all its declarators share, and of its own `*` */
    bool is_alias;                /* a typedef with no brackets or braces in its type */
    bool is_enum_type;            /* a typedef of an enumeration that it defines */
} declaration;

typedef struct {
    declaration *items;
    size_t count, capacity;
} declaration_list;

/* Functions, variables, types, tags and enumerators, in order. Free the items in any case. */
skl_status declarations_find(const token_list *code, declaration_list *found);

/* The first declaration of the name, or NULL. */
const declaration *declarations_lookup(const declaration_list *all, const token *name);

bool token_is_keyword(const token *word);

#endif
