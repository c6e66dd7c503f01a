#include "function/headers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fills in `found` if the folder has the file. Does nothing if it has been found already. */
static skl_status look_in(pool *memory, const char *folder, size_t folder_length, const text *name,
                          header *found)
{
    if (found->path)
        return SKL_OK;
    text path = {0};
    if (folder_length > 0 && *text_string(name) != '/')
        text_format(&path, "%.*s%s", (int)folder_length, folder,
                    folder[folder_length - 1] == '/' ? "" : "/");
    text_join(&path, name);
    skl_status status = text_status(&path);
    if (status == SKL_OK && stat(text_string(&path), &found->status) == 0 &&
        S_ISREG(found->status.st_mode))
        status = pool_keep_text(memory, &path, &found->path);
    text_free(&path);
    return status;
}

/* The index after that of the first folder that holds the file, or 0 if none does. */
static size_t folder_after(const folder_list *folders, const char *file)
{
    for (size_t i = 0; file && i < folders->count; i++) {
        const char *folder = folders->items[i];
        size_t length = strlen(folder);
        if (strncmp(file, folder, length) == 0 &&
            (file[length] == '/' || folder[length - 1] == '/'))
            return i + 1;
    }
    return 0;
}

skl_status header_find(pool *memory, const folder_list *folders, const char *includer,
                       const token *directive, const token_list *name, header *found)
{
    const token *first = token_at(name, 0);
    size_t close = tokens_find(name, 0, name->count, ">");
    bool is_quoted = *first->start == '"' && first->length > 2;
    if (!is_quoted && !(token_is(first, "<") && close < name->count))
        return token_error(directive, "expected \"FILE\" or <FILE>");
    text file_name = {0};
    token_list between = tokens_slice(name, 1, close);
    if (is_quoted)
        text_append(&file_name, first->start + 1, first->length - 2);
    else
        tokens_spell(&between, &file_name);

    *found = (header){0};
    const char *slash = includer ? strrchr(includer, '/') : NULL;
    skl_status status = SKL_OK;
    bool is_include_next = includer && token_in(directive, "include_next __has_include_next");
    if (is_quoted && !is_include_next)
        status = look_in(memory, includer, slash ? (size_t)(slash + 1 - includer) : 0, &file_name,
                         found);
    for (size_t i = is_include_next ? folder_after(folders, includer) : 0;
         status == SKL_OK && i < folders->count; i++)
        status = look_in(memory, folders->items[i], strlen(folders->items[i]), &file_name, found);
    if (status == SKL_OK)
        status = look_in(memory, "", 0, &file_name, found);
    text_free(&file_name);
    return status;
}

static skl_status read_file(const header *file, const token *directive, char *contents)
{
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return token_error(directive, "cannot open %s: %s", file->path, strerror(errno));
    size_t length = fread(contents, 1, (size_t)file->status.st_size, stream);
    int error = ferror(stream) ? errno : 0;
    (void)fclose(stream);
    if (error)
        return token_error(directive, "cannot read %s: %s", file->path, strerror(error));
    if (strlen(contents) != length)
        return token_error(directive, "%s has a zero byte, so it is not text in UTF-8", file->path);
    return SKL_OK;
}

skl_status header_read(pool *memory, const header *file, const token *directive, token_list *tokens)
{
    *tokens = (token_list){0};
    text escaped = {0}; /* the path as it can stand in the quotes of a #line */

    for (const char *at = file->path; *at; at++)
        text_format(&escaped, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    const char *name;
    char *contents;
    RETURN_IF_ERROR(pool_keep_text(memory, &escaped, &name));
    RETURN_IF_ERROR(ALLOCATE(contents, (size_t)file->status.st_size + 1));
    skl_status status = read_file(file, directive, contents);
    if (status == SKL_OK)
        status = tokens_read(memory, contents, name, tokens);
    free(contents);
    return status;
}
