/* Typed windows: those that name their element type, as `skl_window(float2) w` does. */
#ifndef FUNCTION_WINDOW_TYPES_H
#define FUNCTION_WINDOW_TYPES_H

#include "function/declarations.h"
#include "function/element_type.h"

/* Joins the tokens of each `skl_window(T)` into a single word, in a unit that has been read, and
 * reads the unit again. All later passes can then take it for the name of a type. The word has
 * the element type's own name for T, whatever the source called it, so two spellings of one
 * window are the same. */
skl_status window_types_join(translation_unit *unit, const element_type *registered, pool *memory);

/* Whether the name of a type is that of a window, with or without an element type. */
bool is_window_type(const char *name);

/* If a text starts with the name of a typed window, its element type. Otherwise NULL. */
const element_type *window_element(const element_type *registered, const char *name);

/* Declares the windows that a source names, and a plain skl_window on elements of type `first`.
 * kernels/window.cl defines them; with `stubs`, they are defined here to do nothing. */
void window_types_declare(const element_type *registered, const element_type *first,
                          const char *source, bool stubs, text *to);

#endif
