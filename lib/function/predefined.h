/* The macros that a device's compiler defines by itself. OpenCL cannot list them, so they are
 * learnt by name: the preprocessor notes what it needed and did not know, a probe asks the compiler
 * for all of that at once, and the preprocessor runs again. */
#ifndef FUNCTION_PREDEFINED_H
#define FUNCTION_PREDEFINED_H

#include "function/tokens.h"

typedef struct {
    struct predefined_macro *items;
    size_t count, capacity;
    pool memory;
    bool lacks_answers; /* something was needed that has not been asked yet */
} predefined_macros;

/* What a name expands to, or a name with its arguments. NULL if it is no macro, or is not known
 * yet. With no place for the result, it only notes that the name is worth asking for. */
skl_status predefined_find(predefined_macros *known, const token_list *use, const char **expansion);

/* Writes a definition of `__constant char skl_answers[]` that answers all open questions, and gives
 * their number. */
size_t predefined_write_questions(const predefined_macros *known, text *to);
skl_status predefined_take_answers(predefined_macros *known, const char *answers);

/* Forgets the open questions, so that a malformed one does not spoil the next probe. */
void predefined_drop_questions(predefined_macros *known);

void predefined_free(predefined_macros *known);

#endif
