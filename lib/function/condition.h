/* Evaluates the conditions of #if, #ifdef and their like. */
#ifndef FUNCTION_CONDITION_H
#define FUNCTION_CONDITION_H

#include "function/headers.h"
#include "function/macros.h"

/* `line` is what follows the directive's name. The folders and the includer are for
 * __has_include, as in header_find. */
skl_status condition_evaluate(macro_table *macros, const folder_list *folders, const char *includer,
                              const token *directive, const token_list *line, bool *holds);

/* Passes every name in a file's conditions to predefined_prefetch. One probe then answers for
 * all of them, even for those in branches that the preprocessor has not entered yet. */
skl_status condition_prefetch_names(predefined_macros *predefined, const token_list *file);

#endif
