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
    struct stat status;
} header;

/* Searches for an included file. `name` is what follows #include, with macros expanded.
 * `includer` is the path of the file that has the directive, or NULL for the source itself,
 * which counts as being in the working folder.
 *
 * A name in quotes is first looked for beside the includer. Any name is then looked for in
 * `folders`, and last in the working folder. #include_next starts after the includer's own
 * folder. */
skl_status header_find(pool *memory, const folder_list *folders, const char *includer,
                       const token *directive, const token_list *name, header *found);

/* Reads a file's tokens, as tokens_read does. Errors are reported at `directive`. */
skl_status header_read(pool *memory, const header *file, const token *directive,
                       token_list *tokens);

#endif
