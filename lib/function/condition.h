/* Decides #if, #ifdef and their like. */
#ifndef FUNCTION_CONDITION_H
#define FUNCTION_CONDITION_H

#include "function/headers.h"
#include "function/macros.h"

/* `line` is what follows the directive's name. The folders and the includer are for
 * __has_include, as in header_find. */
skl_status condition_decide(macro_table *macros, const folder_list *folders, const char *includer,
                            const token *directive, const token_list *line, bool *holds);

/* Notes every name in a file's conditions as worth asking the compiler for, so that one probe
 * serves them all, however they nest. */
skl_status condition_note_names(predefined_macros *predefined, const token_list *file);

#endif
