/* Any source is refused with a message, or gives a signature and a scoped source. The same bytes
 * also serve as build_options. */
#include "function/signature.h"
#include "function/build_options.h"
#include "function/emit.h"
#include "function/preprocess.h"
#include "function/window_types.h"
#include "target.h"

static void require_spelt(const declared_type *type)
{
    require(type->type[0] && memchr(type->type, '\0', sizeof type->type) &&
                memchr(type->declared, '\0', sizeof type->declared),
            "a type is a string");
}

/* Stands in for a compiler that defines every other name that it is asked for. */
static void answer(predefined_macros *predefined)
{
    text questions = {0}, answers = {0};
    for (size_t left = predefined_write_questions(predefined, &questions); left > 0; left--)
        text_add(&answers, left % 2 ? "(120)\n" : "\n");
    require(predefined_take_answers(predefined, text_string(&answers)) == SKL_OK, "answers fit");
    text_free(&questions);
    text_free(&answers);
}

static void require_same_when_written(const token_list *tokens)
{
    text written = {0};
    pool memory = {0};
    token_list again;
    emit_tokens(tokens, NULL, "", &written);
    if (tokens_read(&memory, text_string(&written), "again", &again) == SKL_OK) {
        size_t found = 0;
        for (size_t at = 0; at <= again.count; at++) {
            /* The second look for trigraphs and continuations can change what is no valid token. */
            while (found < tokens->count && !tokens->items[found].is_word)
                found++;
            found +=
                found < tokens->count && token_same(token_at(&again, at), &tokens->items[found]);
        }
        require(found == tokens->count || strpbrk(text_string(&written), "\\?"),
                "writing drops no word");
    }
    free(again.items);
    pool_free(&memory);
    text_free(&written);
}

static skl_status read_source(const char *source, const char *identity,
                              predefined_macros *predefined)
{
    preprocessor state;
    translation_unit unit = {0};
    signature read = {0};
    folder_list no_folders = {0};
    preprocessor_start(&state, predefined, &no_folders);
    skl_status status = preprocess(&state, source, "source", &unit.tokens);
    unit.source_end = unit.tokens.count;
    if (identity)
        if (status == SKL_OK)
            status = preprocess(&state, identity, "identity", &unit.tokens);
    if (status == SKL_OK)
        status = unit_read(&unit);
    size_t count = unit.tokens.count;
    if (status == SKL_OK)
        status = window_types_join(&unit, NULL, &state.memory);
    if (status == SKL_OK)
        status = signature_read(&unit, NULL, "_scope", identity != NULL, &read);
    if (status == SKL_OK) {
        require(read.name[0] && strstr(text_string(&read.scoped), read.name),
                "the name is written");
        require(read.count >= 0 && read.count <= MAX_PARAMETERS, "the count is in range");
        require_spelt(&read.result);
        for (int i = 0; i < read.count; i++)
            require_spelt(&read.parameters[i]);
        if (unit.tokens.count == count) /* a typed window is one word, but is written as several */
            require_same_when_written(&unit.tokens);
    }
    signature_free(&read);
    unit_free(&unit);
    preprocessor_free(&state);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *source = as_string(data, size);
    predefined_macros predefined = {0};
    message_buffer()[0] = '\0';
    require(read_source(source, NULL, &predefined) == SKL_OK || *skl_error_message(),
            "a refusal has a message");
    answer(&predefined);
    (void)read_source(source, source + strlen(source) / 2, &predefined);
    predefined_free(&predefined);

    build_options options;
    (void)build_options_parse(source, &options);
    build_options_free(&options);
    free(source);
    return 0;
}
