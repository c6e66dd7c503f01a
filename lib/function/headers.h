/* Finds and reads the files that a source includes. */
#ifndef FUNCTION_HEADERS_H
#define FUNCTION_HEADERS_H

#include <sys/stat.h>

#include "function/tokens.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} folder_list;

typedef struct {
    const char *path; /* NULL if there is no such file */
    struct stat about;
} header;

/* `name` is what follows #include, with macros expanded. A name in quotes is looked for beside the
 * file that includes it, which is NULL for a source in the working folder. After that, any name is
 * looked for in the folders, and then in the working folder. #include_next starts after the
 * includer's folder. */
skl_status header_find(pool *memory, const folder_list *folders, const char *includer,
                       const token *directive, const token_list *name, header *found);

/* As for tokens_read. */
skl_status header_read(pool *memory, const header *file, const token *directive,
                       token_list *tokens);

#endif
