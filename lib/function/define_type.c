/* skl_define_type: a type is registered once host and device are known to lay it out alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "context/call.h"
#include "function/head.h"
#include "function/host_layout.h"
#include "function/probe.h"
#include "function/translate.h"
#include "function/type.h"

/* With these ruled out, both sides align every scalar to its size. Equal sizes then mean equal
 * offsets, for a host struct that was declared from the same text; but see host_layout.h. Only what
 * the source itself says is looked at, since a header may hold much that is not of this type. */
static skl_status check_fields(const char *name, const translation_unit *unit)
{
    const token_list *tokens = &unit->code;
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        bool is_long = token_is(here, "long") && token_in(token_at(tokens, at + 1), "long double");
        if (token_is(here, "[") || (token_is(here, "(") && token_is(token_at(tokens, at + 1), "(")))
            at = tokens_skip_brackets(tokens, at) - 1;
        else if (!here->from_macro && strncmp(here->file, "type ", strlen("type ")) == 0 &&
                 (is_long ||
                  token_in(here, "* bool _Bool size_t ssize_t ptrdiff_t intptr_t uintptr_t")))
            return FAIL(SKL_ERR_TYPE,
                        "type \"%s\" has a field (%s%.*s) whose size may differ between host and "
                        "device; use the types of <stdint.h>",
                        name,
                        is_long               ? "long "
                        : token_is(here, "*") ? "a pointer: "
                                              : "",
                        (int)here[is_long].length, here[is_long].start);
    }
    return SKL_OK;
}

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

/* Preprocesses the source. A header that an earlier type includes may be this one's too, and its
 * guard must then keep it from being defined twice; so such types count as mentioned. */
static skl_status write_definition(skl_context *context, element_type *type)
{
    text source = {0}, name = {0}, definition = {0};
    text_format(&name, "type %s", type->name);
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
    /* The definition names its type even if an earlier one's header has declared it. */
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

static skl_status measure(skl_context *context, element_type *type)
{
    text source = {0};
    text_format(&source,
                "%s" PROBE_OPENING
                "skl_facts[0] = sizeof(%s); skl_facts[1] = __alignof__(%s);" PROBE_CLOSING,
                type->definition, type->name, type->name);
    uint64_t facts[2] = {0};
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++) {
        if (status == SKL_OK)
            status = probe(context, &context->devices[d], &source, type->name, facts, sizeof facts);
        if (status == SKL_OK)
            status = check_size(type->name, type->size, facts[0]);
    }
    type->alignment = facts[1];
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

skl_status skl_define_type(skl_context *context, const char *name, size_t size, const char *source)
{
    api_call call = call_open(context, "skl_define_type");
    call_check(&call, "%s, %zu", name ? name : "NULL", size);
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(context, "the context"));
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(name, "the type's name"));
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(source, "the type's source"));
    if (call.stopped)
        return call_end(&call);
    const element_type *known = type_find(context, name);
    if (known) {
        if (call.status == SKL_OK)
            call_record_local(&call, check_again(known, size, source));
        call_agree(&call);
        return call_end(&call);
    }

    char *own_name = NULL, *own_source = NULL;
    if (call.status == SKL_OK)
        call_record_local(&call, check_name(name));
    if (call.status == SKL_OK)
        call_record_local(&call, string_copy(name, strlen(name), &own_name));
    if (call.status == SKL_OK)
        call_record_local(&call, string_copy(source, strlen(source), &own_source));
    element_type type = {.name = own_name,
                         .size = size,
                         .source = own_source,
                         .earlier = (element_type *)type_latest(context)};
    if (call.status == SKL_OK)
        call_record_local(&call, write_definition(context, &type));
    if (call.status == SKL_OK)
        call_record_local(&call, measure(context, &type));
    if (context->comm.rank == 0)
        if (call.status == SKL_OK)
            call_record_local(&call, host_layout_check(&context->monitor, &type));
    if (call.status == SKL_OK)
        call_record_local(&call, type_reserve(context));
    if (call_agree(&call)) {
        type_register(context, type);
    } else {
        free(own_name);
        free(own_source);
        free((char *)type.definition);
    }
    return call_end(&call);
}
