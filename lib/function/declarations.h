/* Reads C's declarations in preprocessed code. Any tokens can be read; the compiler judges them. */
#ifndef FUNCTION_DECLARATIONS_H
#define FUNCTION_DECLARATIONS_H

#include "function/tokens.h"

typedef enum { A_VARIABLE, A_FUNCTION, A_TYPEDEF, A_TAG, AN_ENUMERATOR } declared_kind;

/* One declared name, with indices into the code. For `b` in `const int a, *b[2] = {0};`, `start` is
 * at `const`, `specifiers_end` at `a`, `declarator` at `*`, `initializer` at `=` and `end` at `;`.
 */
typedef struct {
    declared_kind kind;
    const token *name; /* NULL if the declarator has none */
    size_t start, specifiers_end, declarator, at;
    size_t parameters;  /* a function's opening bracket */
    size_t initializer; /* equal to `end` if there is none */
    size_t body;        /* of a function's definition, which `end` then follows; else 0 */
    size_t end;
} declaration;

/* A source after preprocessing. */
typedef struct {
    token_list tokens;
    size_t source_end; /* the tokens from here on are an operator's identity */
    token_list code;   /* the tokens without pragmas, attributes, assembly and static assertions */

    declaration *names; /* of the file's scope, in order */
    size_t name_count, name_capacity;
    const declaration **sorted; /* by spelling and then in order, and ended by NULL */
    const token *stray_brace;   /* one at file scope that follows no head that could be read */
} translation_unit;

/* Fills in the rest of a unit that has its tokens. Call unit_free after a failure too. */
skl_status unit_read(translation_unit *unit);
void unit_free(translation_unit *unit);

/* The declarations of a name in the file's scope, as a run of `sorted`. Gives their number. */
size_t unit_lookup(const translation_unit *unit, const token *name, bool is_tag,
                   const declaration *const **run);

/* Whether any of these words is among the tokens of a range of the code, or in the attributes that
 * stand in it, before it or after it. */
bool unit_has_attribute(const translation_unit *unit, size_t from, size_t to, const char *words);

/* A word that can only be part of a declaration's specifiers. */
bool token_is_specifier(const token *word);

/* The first name of the declaration that starts at `start`, and the next after a comma. */
declaration declaration_first(const token_list *code, size_t start);
declaration declaration_next(const token_list *code, const declaration *previous);

/* The opening brace of the struct, union or enum whose keyword is at `at`, or 0 if it has none. */
size_t tag_body(const token_list *code, size_t at);

#endif
