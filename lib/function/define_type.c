/* skl_define_type: registers a type, once the host and the devices are known to lay it out
 * alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "context/call.h"
#include "function/head.h"
#include "function/host_layout.h"
#include "function/probe.h"
#include "function/translate.h"
#include "function/type.h"

/* In messages, a type's source is the file "type NAME". */
static const char file_prefix[] = "type ";

static skl_status refuse_field(const char *name, const char *before, const token *word)
{
    return FAIL(SKL_ERR_TYPE,
                "type \"%s\" has a field (%s%.*s) whose size may differ between host and "
                "device; use the types of <stdint.h>",
                name, before, SPELLING(word));
}

/* Refuses fields whose size may differ between host and device. Both sides align every other
 * scalar to its size. For a host struct that was declared from the same text, equal sizes then
 * mean equal offsets; host_layout.h has the exception.
 *
 * Only the tokens that the type's source itself has are checked, since a header or a macro may
 * hold much that is not part of this type. */
static skl_status check_fields(const char *name, const translation_unit *unit)
{
    const token_list *code = &unit->code;
    for (size_t at = 0; at < code->count; at++) {
        const token *here = &code->items[at], *next = token_at(code, at + 1);
        /* In an array's length or an attribute's arguments, * multiplies. */
        if (token_is(here, "[") || (token_is(here, "(") && token_is(next, "("))) {
            at = tokens_skip_brackets(code, at) - 1;
            continue;
        }
        if (here->from_macro || strncmp(here->file, file_prefix, strlen(file_prefix)) != 0)
            continue;
        if (token_is(here, "long") && token_in(next, "long double"))
            return refuse_field(name, "long ", next);
        if (token_is(here, "*"))
            return refuse_field(name, "a pointer: ", here);
        if (token_in(here, "bool _Bool size_t ssize_t ptrdiff_t intptr_t uintptr_t"))
            return refuse_field(name, "", here);
    }
    return SKL_OK;
}

/* A name must be exactly one identifier. */
static skl_status check_name(const char *name)
{
    pool memory = {0};
    token_list tokens;
    skl_status status = tokens_read(&memory, name, "", &tokens);
    if (status != SKL_ERR_MEMORY &&
        (tokens.count != 1 || !tokens.items[0].is_word || tokens.items[0].length != strlen(name) ||
         strlen(name) >= NAME_CAPACITY))
        status = FAIL(SKL_ERR_ARGUMENT, "\"%s\" cannot be the name of a type", name);
    free(tokens.items);
    pool_free(&memory);
    return status;
}

/* Preprocesses the type's source into its definition.
 *
 * An earlier type may include the same header as this one. The header's guard must then keep it
 * from being defined twice. So a comment that names each earlier type with an #include is added
 * to the source, which makes translate import their macros. */
static skl_status write_definition(skl_context *context, element_type *type)
{
    text source = {0}, name = {0}, definition = {0};
    text_format(&name, "%s%s", file_prefix, type->name);
    text_format(&source, "%s\n\n", type->source);
    for (const element_type *other = type->earlier; other; other = other->earlier)
        if (mentions_word(type->source, "include") && mentions_word(other->source, "include"))
            text_format(&source, "/* %s */", other->name);
    translation read = {0};
    skl_status status = text_status(&source);
    if (status == SKL_OK)
        status = text_status(&name);
    if (status == SKL_OK)
        status = translate(context, &context->devices[0], text_string(&source), text_string(&name),
                           NULL, &read);
    if (status == SKL_OK)
        status = check_fields(type->name, &read.unit);
    /* If an earlier type's header has declared this one, the guard leaves no tokens here. Types are
     * found by the mention of their names, so the definition must still have it. */
    text_format(&definition, "/* %s */\n", type->name);
    if (status == SKL_OK)
        status = translation_write(&read, &definition);
    if (status == SKL_OK)
        status =
            string_copy(text_string(&definition), definition.length, (char **)&type->definition);
    translation_free(&read);
    text_free(&source);
    text_free(&name);
    text_free(&definition);
    return status;
}

static skl_status check_size(const char *name, size_t host_size, uint64_t device_size)
{
    if (host_size != device_size)
        return FAIL(SKL_ERR_TYPE,
                    "type \"%s\" has %zu bytes on the host, but %" PRIu64 " on the device", name,
                    host_size, device_size);
    return host_size > 0 ? SKL_OK : FAIL(SKL_ERR_TYPE, "type \"%s\" has no bytes", name);
}

/* Has each device's compiler give the type's size and alignment, and checks the size. */
static skl_status measure(skl_context *context, element_type *type)
{
    text source = {0};
    text_format(&source,
                "%s" PROBE_OPENING
                "skl_results[0] = sizeof(%s); skl_results[1] = __alignof__(%s);" PROBE_CLOSING,
                type->definition, type->name, type->name);
    struct {
        uint64_t size, alignment;
    } measured = {0};
    skl_status status = SKL_OK;
    for (int d = 0; status == SKL_OK && d < context->local_count; d++) {
        status =
            probe(context, &context->devices[d], &source, type->name, &measured, sizeof measured);
        if (status == SKL_OK)
            status = check_size(type->name, type->size, measured.size);
    }
    type->alignment = measured.alignment;
    text_free(&source);
    return status;
}

/* Registering a type again is harmless, so that several modules can each register theirs. */
static skl_status check_again(const element_type *known, size_t size, const char *source)
{
    RETURN_IF_ERROR(check_size(known->name, size, known->size));
    if (!known->source || strcmp(known->source, source) != 0)
        return FAIL(SKL_ERR_TYPE, "there is already another type \"%s\"", known->name);
    return SKL_OK;
}

static skl_status check_arguments(const skl_context *context, const char *name, const char *source)
{
    RETURN_IF_ERROR(REQUIRED(context, "the context"));
    RETURN_IF_ERROR(REQUIRED(name, "the type's name"));
    return REQUIRED(source, "the type's source");
}

/* This rank's share of the work, after which type_register cannot fail. */
static skl_status prepare_type(skl_context *context, const char *name, const char *source,
                               element_type *type)
{
    RETURN_IF_ERROR(check_name(name));
    RETURN_IF_ERROR(string_copy(name, strlen(name), (char **)&type->name));
    RETURN_IF_ERROR(string_copy(source, strlen(source), (char **)&type->source));
    RETURN_IF_ERROR(write_definition(context, type));
    RETURN_IF_ERROR(measure(context, type));
    if (context->comm.rank == 0) /* one warning is enough */
        RETURN_IF_ERROR(host_layout_check(&context->monitor, type));
    return type_reserve(context);
}

skl_status skl_define_type(skl_context *context, const char *name, size_t size, const char *source)
{
    api_call call = call_open(context, "skl_define_type");
    call_check_same(&call, "%s, %zu", name ? name : "NULL", size);
    if (!call.stopped)
        call_record_shared(&call, check_arguments(context, name, source));
    if (call.stopped)
        return call_end_collective(&call);
    const element_type *known = type_find(context, name);
    if (known) {
        if (call.status == SKL_OK)
            call_record_local(&call, check_again(known, size, source));
        call_agree(&call);
        return call_end_collective(&call);
    }

    element_type type = {.size = size, .earlier = (element_type *)type_latest(context)};
    if (call.status == SKL_OK)
        call_record_local(&call, prepare_type(context, name, source, &type));
    if (call_agree(&call)) {
        type_register(context, type);
    } else {
        free((char *)type.name);
        free((char *)type.source);
        free((char *)type.definition);
    }
    return call_end_collective(&call);
}
