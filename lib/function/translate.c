#include "function/translate.h"

#include <stdlib.h>
#include <string.h>

#include "function/build_options.h"
#include "function/emit.h"
#include "function/probe.h"
#include "function/type.h"
#include "function/window_types.h"

enum { ANSWER_BYTES = 256, SPARE_ANSWER_BYTES = 4096 };

/* What a context has learnt for all of its translations. */
typedef struct {
    owned link;
    build_options options;
    int device_count;
    predefined_macros predefined[]; /* for each device; alike ones use the first's */
} translator;

static void destroy_translator(owned *link)
{
    translator *own = (translator *)link;
    for (int d = 0; d < own->device_count; d++)
        predefined_free(&own->predefined[d]);
    build_options_free(&own->options);
    free(own);
}

/* It is made when first needed, and found among the context's objects by its destructor. */
static skl_status find_translator(skl_context *context, translator **found)
{
    owned *link = context->latest;
    while (link && link->destroy != destroy_translator)
        link = link->earlier;
    *found = (translator *)link;
    if (link)
        return SKL_OK;
    translator *made =
        allocate_zeroed(1, sizeof *made + (size_t)context->local_count * sizeof *made->predefined);
    if (!made)
        return SKL_ERR_MEMORY;
    made->device_count = context->local_count;
    skl_status status =
        build_options_parse(options_get(&context->options, OPTION_BUILD_OPTIONS), &made->options);
    if (status != SKL_OK) {
        destroy_translator(&made->link);
        return status;
    }
    if (made->options.loose_math && context->comm.rank == 0)
        monitor_warn(
            &context->monitor,
            "build_options has %s, so the bits of floating-point results may depend on the "
            "number of ranks and devices",
            made->options.loose_math);
    context_own(context, &made->link, destroy_translator);
    *found = made;
    return SKL_OK;
}

skl_status translate_flags(skl_context *context, const char **flags)
{
    translator *own;
    RETURN_IF_ERROR(find_translator(context, &own));
    *flags = text_string(&own->options.flags);
    return SKL_OK;
}

bool translate_alike(const device *a, const device *b)
{
    return a->identity.platform_id == b->identity.platform_id &&
           strcmp(a->identity.name, b->identity.name) == 0 && a->gpu_shapes == b->gpu_shapes &&
           a->ptx == b->ptx;
}

static skl_status ask_compiler(skl_context *context, device *on, predefined_macros *predefined)
{
    text source = {0};
    size_t bytes =
        predefined_write_questions(predefined, &source) * ANSWER_BYTES + SPARE_ANSWER_BYTES;
    text_format(&source,
                PROBE_OPENING "for (size_t i = 0; i < sizeof skl_answers && i < %zu; i++)\n"
                              "((__global char *)skl_facts)[i] = skl_answers[i];" PROBE_CLOSING,
                bytes);
    char *answers;
    skl_status status = ALLOCATE(answers, bytes + 1);
    if (status == SKL_OK)
        status = probe(context, on, &source, "the source's conditions", answers, bytes);
    if (status == SKL_OK)
        status = predefined_take_answers(predefined, answers);
    if (status != SKL_OK)
        predefined_drop_questions(predefined);
    free(answers);
    text_free(&source);
    return status;
}

/* Obeys a text's directives, and drops its tokens. */
static skl_status learn_macros(translation *result, const char *source, const char *name)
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

/* The earliest type comes first. */
static skl_status learn_from_types(translation *result, const element_type *type, const char *uses)
{
    while (type && !(has_directives(type) && mentions_word(uses, type->name)))
        type = type->earlier;
    if (!type)
        return SKL_OK;
    RETURN_IF_ERROR(learn_from_types(result, type->earlier, uses));
    text_format(&result->types, "/* %s */\n", type->name);
    return learn_macros(result, type->source, "a registered type");
}

static skl_status run_preprocessor(const skl_context *context, const device *on,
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
        status = learn_macros(result, text_string(&directives), "build_options");
    if (status == SKL_OK)
        status = learn_from_types(result, type_latest(context), text_string(&definitions));
    text_free(&directives);
    text_free(&definitions);
    return status;
}

/* A type may be mentioned in a header alone. If it has macros, the text must be read again. */
static bool finds_more_types(const skl_context *context, const token_list *tokens, text *uses)
{
    size_t length = uses->length;
    for (const element_type *type = type_latest(context); type; type = type->earlier)
        if (has_directives(type) && !mentions_word(text_string(uses), type->name) &&
            tokens_contain(tokens, 0, tokens->count, type->name))
            text_format(uses, "\n%s", type->name);
    return uses->length > length;
}

skl_status translate(skl_context *context, device *on, const char *source, const char *name,
                     const char *identity, translation *result)
{
    *result = (translation){0};
    translator *own;
    RETURN_IF_ERROR(find_translator(context, &own));
    int first_alike = 0;
    while (!translate_alike(&context->devices[first_alike], on))
        first_alike++;
    predefined_macros *predefined = &own->predefined[first_alike];
    translation_unit *unit = &result->unit;

    text uses = {0};
    text_format(&uses, "%s\n%s", source, identity ? identity : "");
    skl_status status;
    for (bool again = true; again;) {
        translation_free(result);
        preprocessor_start(&result->preprocessor, predefined, &own->options.folders);
        status = text_status(&uses);
        if (status == SKL_OK)
            status = run_preprocessor(context, on, own, text_string(&uses), result);
        if (status == SKL_OK)
            status = preprocess(&result->preprocessor, source, name, &unit->tokens);
        unit->source_end = unit->tokens.count;
        if (identity)
            if (status == SKL_OK)
                status = preprocess(&result->preprocessor, identity, "identity", &unit->tokens);
        if (status != SKL_ERR_MEMORY && predefined->lacks_answers)
            again = (status = ask_compiler(context, on, predefined)) == SKL_OK;
        else
            again = status != SKL_ERR_MEMORY && finds_more_types(context, &unit->tokens, &uses);
    }
    predefined_drop_questions(predefined);
    if (status == SKL_OK)
        status = text_status(&uses);
    text_free(&uses);
    if (status == SKL_OK)
        status = text_status(&result->types);
    if (status == SKL_OK)
        status = unit_read(unit);
    if (status == SKL_OK)
        status = window_types_join(unit, type_latest(context), &result->preprocessor.memory);
    return status;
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
