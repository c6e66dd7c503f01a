#include "function/build_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static const char blanks[] = " \t\r\n";
static const char *const driver_variables[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                               "AMD_OCL_BUILD_OPTIONS_APPEND",
                                               "OCLGRIND_BUILD_OPTIONS"};

/* As in a shell, a backslash escapes any character outside quotes, only " and \ within double
 * quotes, and nothing within single quotes. */
static bool is_escape(const char *at, char quote)
{
    if (at[0] != '\\' || at[1] == '\0')
        return false;
    return quote == '\0' || (quote == '"' && (at[1] == '"' || at[1] == '\\'));
}

/* Reads the next word without its quotes, and moves the cursor past it. Sets `word` to NULL at
 * the end of the string. */
static skl_status read_word(pool *memory, const char **cursor, const char **word)
{
    const char *at = *cursor + strspn(*cursor, blanks);
    *word = NULL;
    if (!*at)
        return SKL_OK;
    text read = {0};
    char quote = '\0'; /* the one that is open */
    for (; *at && (quote || !strchr(blanks, *at)); at++) {
        if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else if (*at == quote) {
            quote = '\0';
        } else {
            if (is_escape(at, quote))
                at++;
            /* A line break would end the #define that the word may become. */
            text_append(&read, *at == '\n' || *at == '\r' ? " " : at, 1);
        }
    }
    *cursor = at;
    RETURN_IF_ERROR(pool_keep_text(memory, &read, word));
    return quote ? FAIL(SKL_ERR_ARGUMENT, "build_options has a %c that is not closed", quote)
                 : SKL_OK;
}

/* `letter` is I, D or U. */
static skl_status add_preprocessor_option(build_options *parsed, char letter, const char *value)
{
    if (!value || !*value)
        return FAIL(SKL_ERR_ARGUMENT, "-%c in build_options needs %s", letter,
                    letter == 'I' ? "a folder" : "the name of a macro");
    size_t name = strcspn(value, "=");
    folder_list *folders = &parsed->folders;
    if (letter == 'I') {
        RETURN_IF_ERROR(RESERVE(folders->items, folders->count, folders->capacity));
        folders->items[folders->count++] = value;
    } else if (letter == 'U') {
        text_format(&parsed->directives, "#undef %s\n\n", value);
    } else {
        /* If the value ends in a backslash, that joins the empty line, not the next directive. */
        text_format(&parsed->directives, "#define %.*s %s\n\n", (int)name, value,
                    value[name] ? value + name + 1 : "1");
    }
    return SKL_OK;
}

static skl_status add_compiler_flag(build_options *parsed, const char *word)
{
    token flag = {.start = word, .length = strlen(word)};
    /* These flags would bring in text that the library cannot see, or another language. */
    if (*word != '-' || word[strcspn(word, blanks)] ||
        token_in(&flag, "-i* --i* -x* -Wp,* -cl-std=CLC++* -cl-std=clc++* -cl-std=c++*"))
        return FAIL(SKL_ERR_ARGUMENT,
                    "build_options cannot take \"%s\"; it takes -I, -D, -U and the flags of an "
                    "OpenCL C compiler, and a path with spaces stands in quotes",
                    word);
    if (token_in(&flag, "-cl-fast-relaxed-math -cl-unsafe-math-optimizations -cl-mad-enable"))
        parsed->loose_math = word;
    text_format(&parsed->flags, " %s", word);
    return SKL_OK;
}

/* Some drivers add the flags of a variable to every build. Their compiler never sees a source's
 * #include, so the library must look in those folders itself. */
static skl_status add_driver_folders(build_options *parsed, const char *variable)
{
    const char *flags = getenv(variable);
    if (!flags)
        return SKL_OK;
    for (bool expects_folder = false;;) {
        const char *word, *folder = "";
        skl_status status = read_word(&parsed->memory, &flags, &word);
        if (status != SKL_OK || !word) /* an open quote is the driver's to report */
            return status == SKL_ERR_MEMORY ? status : SKL_OK;
        if (expects_folder)
            folder = word;
        else if (strncmp(word, "-I", 2) == 0)
            folder = word + 2;
        expects_folder = !expects_folder && strcmp(word, "-I") == 0;
        if (*folder)
            RETURN_IF_ERROR(add_preprocessor_option(parsed, 'I', folder));
    }
}

skl_status build_options_parse(const char *string, build_options *parsed)
{
    *parsed = (build_options){0};
    for (;;) {
        const char *word;
        RETURN_IF_ERROR(read_word(&parsed->memory, &string, &word));
        if (!word)
            break;
        if (word[0] != '-' || !word[1] || !strchr("IDU", word[1])) {
            RETURN_IF_ERROR(add_compiler_flag(parsed, word));
            continue;
        }
        const char *value = word + 2;
        if (!*value)
            RETURN_IF_ERROR(read_word(&parsed->memory, &string, &value));
        RETURN_IF_ERROR(add_preprocessor_option(parsed, word[1], value));
    }
    for (size_t i = 0; i < COUNT_OF(driver_variables); i++)
        RETURN_IF_ERROR(add_driver_folders(parsed, driver_variables[i]));
    RETURN_IF_ERROR(text_status(&parsed->directives));
    return text_status(&parsed->flags);
}

void build_options_free(build_options *parsed)
{
    free(parsed->folders.items);
    text_free(&parsed->directives);
    text_free(&parsed->flags);
    pool_free(&parsed->memory);
}
