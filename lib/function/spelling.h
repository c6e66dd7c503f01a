/* Makes new tokens from text, for the operators # and ##, and for the compiler's own macros.
 *
 * The library normally leaves the compiler's macros in the source, for the compiler to expand.
 * For an operand of # or ## that would be too late: the name would be quoted or pasted in place
 * of its value. So such macros are expanded here. */
#ifndef FUNCTION_SPELLING_H
#define FUNCTION_SPELLING_H

#include "function/macros.h"

/* Replaces a token by the one that a text spells, or fails if that is not exactly one. Frees the
 * text. */
skl_status spelling_replace(macro_table *macros, text *spelling, token *changed);

/* `use` is a name with any arguments. Appends its expansion if it is one of the compiler's
 * macros, and otherwise `use` itself. */
skl_status spelling_append_predefined(macro_table *macros, const token_list *use, token_list *to);

/* Appends an argument as an operand of # or ##. Those of the compiler's macros in it that an
 * ordinary preprocessor would have expanded by now are replaced by their values. */
skl_status spelling_append_operand(macro_table *macros, const token_list *written, token_list *to);

/* The # operator: replaces `string` by a string literal that spells the argument. */
skl_status spelling_make_string(macro_table *macros, const token_list *written, token *string);

#endif
