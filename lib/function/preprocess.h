/* The C preprocessor. Each source is preprocessed by itself, so that no macro, header or include
 * guard of one can reach another, or a template. */
#ifndef FUNCTION_PREPROCESS_H
#define FUNCTION_PREPROCESS_H

#include "function/headers.h"
#include "function/macros.h"

typedef struct {
    pool memory; /* all tokens point into it */
    macro_table macros;
    const folder_list *folders;
    struct open_file *file;      /* the one being read; its includers follow from it */
    struct open_file *read_once; /* the list of files that have had #pragma once */
    size_t files_opened;
} preprocessor;

void preprocessor_start(preprocessor *state, predefined_macros *predefined,
                        const folder_list *folders);

/* Appends a text's tokens, with its macros expanded and no directives left but pragmas. Its
 * macros stay defined for later texts. If the predefined macros lack answers afterwards, the run
 * rested on a guess: ignore both the tokens and the status, get the answers, and start again. */
skl_status preprocess(preprocessor *state, const char *source, const char *name, token_list *to);

void preprocessor_free(preprocessor *state);

#endif
