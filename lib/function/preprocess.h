/* As much of the preprocessor as it takes to read declarations. Conditions may depend on the
 * device, so the device's own compiler decides them. */
#ifndef FUNCTION_PREPROCESS_H
#define FUNCTION_PREPROCESS_H

#include "base/text.h"
#include "function/tokens.h"

/* Each conditional directive starts a region, which runs to the next one. Writes the source's
 * directives alone, so that they define SKL_REGION_n for each region in force; returns how many
 * regions there are. */
size_t preprocess_write_regions(const token_list *tokens, text *directives);

/* The tokens in force, with plain macros expanded. Directives, attributes and the uses of macros
 * that take arguments are left out. `regions` says which are in force, or is NULL for all. */
skl_status preprocess(const token_list *tokens, const uint64_t *regions, token_list *code);

#endif
