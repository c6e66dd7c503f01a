/* Finds the declarations in preprocessed code. This is no full parser: it looks at words and
 * brackets only, accepts any tokens, and leaves it to the compiler to reject what is not OpenCL
 * C. */
#ifndef FUNCTION_DECLARATIONS_H
#define FUNCTION_DECLARATIONS_H

#include "function/tokens.h"

typedef enum {
    KIND_VARIABLE,
    KIND_FUNCTION,
    KIND_TYPEDEF,
    KIND_TAG,
    KIND_ENUMERATOR
} declared_kind;

/* One declared name, with indices into the unit's `code`. For `b`, they are:
 *
 *     const int  a,  *  b  [2]  = {0}  ;
 *     ^ start    ^   ^  ^       ^      ^ end
 *                |   |  |       initializer
 *                |   |  name_index
 *                |   declarator
 *                specifiers_end
 *
 * A tag or an enumerator has only its kind, name and name_index. */
typedef struct {
    declared_kind kind;
    const token *name; /* NULL if the declarator has none */
    size_t start, specifiers_end, declarator, name_index;
    size_t parameters;  /* a function's opening parenthesis; else 0 */
    size_t initializer; /* equal to `end` if there is none, and to `body` if there is a body */
    size_t body;        /* the opening brace of a function's definition; else 0 */
    size_t end;         /* for a function's definition, the token after its closing brace */
} declaration;

/* A source after preprocessing. It has its tokens twice. `tokens` is what is written for the
 * compiler. `code` leaves out what would get in the way of reading declarations: pragmas,
 * attributes, assembly and static assertions. In both, a token's `position` is its index in
 * `tokens`. */
typedef struct {
    token_list tokens;
    size_t source_end; /* the tokens from this position on are an operator's identity */
    token_list code;

    declaration *names; /* the declarations at file scope, in order */
    size_t name_count, name_capacity;
    const declaration **sorted; /* the same by name and then in order, ended by NULL */
    const token *stray_brace;   /* a { at file scope that follows no readable function head */
} translation_unit;

/* Fills in the rest of a unit that has `tokens` and `source_end`. Free it after a failure too. */
skl_status unit_read(translation_unit *unit);
void unit_free(translation_unit *unit);

/* All declarations of one name, in order: a prototype and its definition, say, or overloads. */
typedef struct {
    const declaration *const *items;
    size_t count;
} declaration_list;

/* A name's declarations at file scope, among the tags or among all other names. */
declaration_list unit_lookup(const translation_unit *unit, const token *name, bool is_tag);

/* As tokens_contain for a range of `code`, but it also searches what `code` leaves out within
 * that range or next to it, such as attributes. */
bool unit_contains(const translation_unit *unit, size_t from, size_t to, const char *words);

/* A keyword that can only be part of a declaration's specifiers. */
bool token_is_specifier(const token *word);

/* These read the names of the declaration at `start` in turn. There is a next one if a comma
 * stands at the previous one's `end`. */
declaration declaration_first(const token_list *code, size_t start);
bool declaration_has_next(const token_list *code, const declaration *previous);
declaration declaration_next(const token_list *code, const declaration *previous);

/* If the definition of a struct, union or enum starts at `at`, the index of its opening brace.
 * Otherwise 0. */
size_t tag_brace(const token_list *code, size_t at);

#endif
