/* skl_define_type: a type is registered once host and device are known to lay it out alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "context/entry.h"
#include "function/probe.h"
#include "function/signature.h"
#include "function/tokens.h"
#include "function/type.h"

/* With these ruled out, both sides align every field to its size. Equal sizes then mean equal
 * offsets, for a host struct that was declared from the same text. */
static skl_status check_fields(const char *name, const token_list *tokens)
{
    for (size_t at = 0; at < tokens->count; at++) {
        const token *here = &tokens->items[at];
        bool is_long = token_is(here, "long") && token_in(token_at(tokens, at + 1), "long double");
        if (token_is(here, "[") || (token_is(here, "(") && token_is(token_at(tokens, at + 1), "(")))
            at = tokens_skip_brackets(tokens, at) - 1;
        else if (is_long ||
                 (!here->in_directive &&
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

static skl_status check_text(const char *name, const char *source)
{
    token_list tokens;
    skl_status status = tokens_read(name, &tokens);
    if (status == SKL_OK &&
        (tokens.count != 1 || !tokens.items[0].is_word || tokens.items[0].length != strlen(name) ||
         strlen(name) >= NAME_CAPACITY))
        status = FAIL(SKL_ERR_ARGUMENT, "\"%s\" cannot be the name of a type", name);
    free(tokens.items);
    TRY(status);
    status = tokens_read(source, &tokens);
    THEN(status, check_fields(name, &tokens));
    free(tokens.items);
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
                "#line 1 \"type %s\"\n%s\n" PROBE_OPENING
                "skl_facts[0] = sizeof(%s); skl_facts[1] = __alignof__(%s);" PROBE_CLOSING,
                type->name, type->source, type->name, type->name);
    uint64_t facts[2] = {0};
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++) {
        THEN(status,
             probe(context, &context->devices[d], &source, type->name, facts, sizeof facts));
        THEN(status, check_size(type->name, type->size, facts[0]));
    }
    type->alignment = facts[1];
    text_free(&source);
    return status;
}

/* Registering a type again is harmless, so that several modules can each register theirs. */
static skl_status check_again(const element_type *known, size_t size, const char *source)
{
    TRY(check_size(known->name, size, known->size));
    if (!known->source || strcmp(known->source, source) != 0)
        return FAIL(SKL_ERR_TYPE, "there is already another type \"%s\"", known->name);
    return SKL_OK;
}

skl_status skl_define_type(skl_context *context, const char *name, size_t size, const char *source)
{
    entry call = entry_open(context, "skl_define_type");
    entry_check(&call, "%s, %zu", name ? name : "NULL", size);
    SHARED(&call, REQUIRED(context, "the context"));
    SHARED(&call, REQUIRED(name, "the type's name"));
    SHARED(&call, REQUIRED(source, "the type's source"));
    if (call.stopped)
        return entry_end(&call);
    const element_type *known = type_find(context, name);
    if (known) {
        LOCAL(&call, check_again(known, size, source));
        entry_agree(&call);
        return entry_end(&call);
    }

    char *own_name = NULL, *own_source = NULL;
    LOCAL(&call, check_text(name, source));
    LOCAL(&call, string_copy(name, strlen(name), &own_name));
    LOCAL(&call, string_copy(source, strlen(source), &own_source));
    element_type type = {.name = own_name, .size = size, .source = own_source};
    LOCAL(&call, measure(context, &type));
    LOCAL(&call, type_reserve(context));
    if (entry_agree(&call)) {
        type_register(context, type);
    } else {
        free(own_name);
        free(own_source);
    }
    return entry_end(&call);
}
