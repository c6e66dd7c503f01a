/* The tokens that macros make from text: by #, by ##, and from the compiler's own macros. */
#ifndef FUNCTION_SPELLING_H
#define FUNCTION_SPELLING_H

#include "function/macros.h"

/* Replaces a token by the one that a text spells, and frees the text. */
skl_status spelling_replace(macro_table *macros, text *spelling, token *changed);

/* Appends what the compiler makes of a name with any arguments: its macro, or else the same. */
skl_status spelling_append_predefined(macro_table *macros, const token_list *use, token_list *to);

/* Appends an argument as # and ## see it. Other macros than the source's own are left to the
 * compiler, but here their values are needed. */
skl_status spelling_append_operand(macro_table *macros, const token_list *written, token_list *to);

/* Replaces `string` by an argument in quotes. */
skl_status spelling_make_string(macro_table *macros, const token_list *written, token *string);

#endif
