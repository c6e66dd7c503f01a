/* The macros that a device's compiler defines by itself, such as cl_khr_fp64.
 *
 * OpenCL has no call that lists them, so the library asks for them by name. Each name that the
 * preprocessor looks up here becomes a question. A question that has no answer yet reads as "not
 * defined", and sets `lacks_answers`. translate.c then has the compiler answer all open
 * questions in one probe, and runs the preprocessor again. Answers are kept, so each name is
 * asked once. */
#ifndef FUNCTION_PREDEFINED_H
#define FUNCTION_PREDEFINED_H

#include "function/tokens.h"

typedef struct {
    struct predefined_macro *items; /* the answered ones come first */
    size_t count, capacity;
    pool memory;
    bool lacks_answers; /* predefined_find has had to guess */
} predefined_macros;

/* What the compiler expands `use` to, which is a name, or a name with its arguments. Gives NULL
 * if it is no macro, or if the answer is not known yet. */
skl_status predefined_find(predefined_macros *known, const token_list *use, const char **expansion);

/* Adds a name to the questions of the next probe, without making a probe necessary. */
skl_status predefined_prefetch(predefined_macros *known, const token *name);

/* Writes a definition of `__constant char skl_answers[]` that answers all open questions, and
 * gives their number. */
size_t predefined_write_questions(const predefined_macros *known, text *to);

/* Stores the string that the compiler made of that definition. */
skl_status predefined_take_answers(predefined_macros *known, const char *answers);

/* Forgets the open questions, so that a malformed one does not spoil the next probe. */
void predefined_drop_questions(predefined_macros *known);

void predefined_free(predefined_macros *known);

#endif
