/* The preprocessor's input is not fully known before it has run. A condition may need one of the
 * compiler's macros, and a header may mention a registered type that has macros of its own. So
 * translate runs it, fetches whatever turned out to be missing, and starts again, until a run
 * lacks nothing. Each repeat has more answers or more types than the run before it. */
#include "function/translate.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "function/emit.h"
#include "function/probe.h"
#include "function/type.h"
#include "function/window_types.h"

/* The room for a probe's answers: this much for each question, and some more for a long one. */
enum { ANSWER_BYTES = 256, SPARE_ANSWER_BYTES = 4096 };

typedef struct {
    const char *source, *name, *identity; /* as for translate */
} user_text;

bool translate_alike(const device *a, const device *b)
{
    return a->identity.platform_id == b->identity.platform_id &&
           strcmp(a->identity.name, b->identity.name) == 0 && a->gpu_shapes == b->gpu_shapes &&
           a->ptx == b->ptx;
}

/* Has the device's compiler answer all open questions about its macros. */
static skl_status ask_compiler(skl_context *context, device *on, predefined_macros *predefined)
{
    text source = {0};
    size_t bytes =
        predefined_write_questions(predefined, &source) * ANSWER_BYTES + SPARE_ANSWER_BYTES;
    text_format(&source,
                PROBE_OPENING "for (size_t i = 0; i < sizeof skl_answers && i < %zu; i++)\n"
                              "((__global char *)skl_results)[i] = skl_answers[i];" PROBE_CLOSING,
                bytes);
    char *answers;
    skl_status status = ALLOCATE(answers, bytes + 1);
    if (status == SKL_OK)
        status = probe(context, on, &source, "the source's conditions", answers, bytes);
    if (status == SKL_OK)
        status = predefined_take_answers(predefined, answers);
    free(answers);
    text_free(&source);
    return status;
}

/* Runs a text's directives, and drops its tokens. */
static skl_status import_macros(translation *result, const char *source, const char *name)
{
    token_list dropped = {0};
    skl_status status = preprocess(&result->preprocessor, source, name, &dropped);
    free(dropped.items);
    return status;
}

static bool has_directives(const element_type *type)
{
    return strchr(type->source, '#');
}

/* Imports the macros of the types that `uses` mentions, from `type` back. The recursion puts the
 * earliest type first. */
static skl_status import_type_macros(translation *result, const element_type *type,
                                     const char *uses)
{
    while (type && !(has_directives(type) && mentions_word(uses, type->name)))
        type = type->earlier;
    if (!type)
        return SKL_OK;
    RETURN_IF_ERROR(import_type_macros(result, type->earlier, uses));
    text_format(&result->types, "/* %s */\n", type->name);
    return import_macros(result, type->source, "a registered type");
}

/* Defines the macros that the user's text sees from outside: the library's, those of
 * build_options, and those of the registered types that `uses` needs. */
static skl_status import_outer_macros(const skl_context *context, const device *on,
                                      const translator *own, const char *uses, translation *result)
{
    text directives = {0}, definitions = {0};
    text_format(&directives, "#define SKL_GPU %d\n#define SKL_PTX %d\n#line 1\n", on->gpu_shapes,
                on->ptx);
    text_join(&directives, &own->options.directives);
    type_collect_definitions(type_latest(context), uses, &definitions);
    skl_status status = text_status(&directives);
    if (status == SKL_OK)
        status = text_status(&definitions);
    if (status == SKL_OK)
        status = import_macros(result, text_string(&directives), "build_options");
    if (status == SKL_OK)
        status = import_type_macros(result, type_latest(context), text_string(&definitions));
    text_free(&directives);
    text_free(&definitions);
    return status;
}

/* A type may be mentioned only in a header or by a macro, which the preprocessed tokens show.
 * Adds any such type that has macros to `uses`, and returns whether there was one. */
static bool add_mentioned_types(const skl_context *context, const token_list *tokens, text *uses)
{
    size_t length = uses->length;
    for (const element_type *type = type_latest(context); type; type = type->earlier)
        if (has_directives(type) && !mentions_word(text_string(uses), type->name) &&
            tokens_contain(tokens, 0, tokens->count, type->name))
            text_format(uses, "\n%s", type->name);
    return uses->length > length;
}

/* One run of the preprocessor. `uses` is a text that mentions all registered types known to be
 * needed. */
static skl_status preprocess_once(const skl_context *context, const device *on,
                                  const translator *own, const text *uses, const user_text *input,
                                  translation *result)
{
    preprocessor *state = &result->preprocessor;
    translation_unit *unit = &result->unit;
    RETURN_IF_ERROR(text_status(uses));
    RETURN_IF_ERROR(import_outer_macros(context, on, own, text_string(uses), result));
    RETURN_IF_ERROR(preprocess(state, input->source, input->name, &unit->tokens));
    unit->source_end = unit->tokens.count;
    return input->identity ? preprocess(state, input->identity, "identity", &unit->tokens) : SKL_OK;
}

/* Repeats that until nothing is missing. An error in the source counts only then, since it may
 * come from a missing macro. */
static skl_status preprocess_fully(skl_context *context, device *on, translator *own,
                                   const user_text *input, translation *result)
{
    int first_alike = 0;
    while (!translate_alike(&context->devices[first_alike], on))
        first_alike++;
    assert(first_alike < own->device_count);
    predefined_macros *predefined = &own->predefined[first_alike];

    text uses = {0};
    text_format(&uses, "%s\n%s", input->source, input->identity ? input->identity : "");
    skl_status status;
    for (;;) {
        translation_free(result);
        preprocessor_start(&result->preprocessor, predefined, &own->options.folders);
        status = preprocess_once(context, on, own, &uses, input, result);
        if (status == SKL_ERR_MEMORY)
            break;
        if (predefined->lacks_answers) {
            status = ask_compiler(context, on, predefined);
            if (status != SKL_OK)
                break;
        } else if (!add_mentioned_types(context, &result->unit.tokens, &uses)) {
            break;
        }
    }
    predefined_drop_questions(predefined);
    if (status == SKL_OK)
        status = text_status(&uses);
    text_free(&uses);
    return status;
}

skl_status translate(skl_context *context, device *on, const char *source, const char *name,
                     const char *identity, translation *result)
{
    *result = (translation){0};
    translator *own;
    RETURN_IF_ERROR(translator_get(context, &own));
    user_text input = {.source = source, .name = name, .identity = identity};
    RETURN_IF_ERROR(preprocess_fully(context, on, own, &input, result));
    RETURN_IF_ERROR(text_status(&result->types));
    RETURN_IF_ERROR(unit_read(&result->unit));
    return window_types_join(&result->unit, type_latest(context), &result->preprocessor.memory);
}

void translation_free(translation *result)
{
    unit_free(&result->unit);
    preprocessor_free(&result->preprocessor);
    text_free(&result->types);
}

skl_status translation_write(const translation *read, text *to)
{
    text_join(to, &read->types);
    emit_opening(&read->unit.tokens, to);
    emit_tokens(&read->unit.tokens, NULL, "", to);
    emit_closing(&read->unit.tokens, to);
    return text_status(to);
}
