#include "function/compile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/kernel_info.h"
#include "function/build_log.h"
#include "function/emit.h"
#include "function/kernel.h"
#include "function/outside.h"
#include "function/probe.h"
#include "function/stack.h"
#include "function/translate.h"
#include "function/window_types.h"

/* A probe's facts: the size of each parameter, and then an operator's identity. */
enum { SIZES_BYTES = MAX_PARAMETERS * sizeof(uint64_t) };

static skl_status ask_first_device(const skl_function *function, text *source, void *facts,
                                   size_t bytes)
{
    skl_context *context = function->context;
    const char *label = *function_name(function) ? function_name(function) : "the source";
    text_add(source, PROBE_CLOSING);
    skl_status status = probe(context, &context->devices[0], source, label, facts, bytes);
    text_free(source);
    return status;
}

/* If the source is not even valid, the compiler has the better message. */
static skl_status explain_refusal(const skl_function *function, const translation *read)
{
    char own_message[MESSAGE_CAPACITY];
    memcpy(own_message, message_buffer(), sizeof own_message);
    text whole = {0}, code = {0};
    token_list source = tokens_slice(&read->unit.tokens, 0, read->unit.source_end);
    emit_tokens(&source, NULL, "", &code);
    window_types_declare(type_latest(function->context), type_find(function->context, "float"),
                         text_string(&code), true, &whole);
    text_join(&whole, &read->types);
    text_join(&whole, &code);
    text_free(&code);
    text_add(&whole, PROBE_OPENING);
    RETURN_IF_ERROR(ask_first_device(function, &whole, NULL, 0));
    return FAIL(SKL_ERR_BUILD, "%s", own_message);
}

/* The key is made from the preprocessed text, so it covers headers and build_options. */
static skl_status join_key(skl_function *function, const translation *read,
                           const outside_scope *for_outside, bool has_identity)
{
    text plain = {0};
    text_format(&plain, "%d %zu\n", has_identity, read->unit.source_end);
    text_join(&plain, &read->types);
    text_join(&plain, &for_outside->macros);
    emit_tokens(&read->unit.tokens, NULL, "", &plain);
    function->key = digest_join_string(function->key, text_string(&plain));
    skl_status status = text_status(&plain);
    text_free(&plain);
    return status;
}

static skl_status read_for_device(skl_function *function, int local, const translation *read,
                                  bool has_identity)
{
    signature other = {0}, *own = local == 0 ? &function->signature : &other;
    skl_status status = signature_read(&read->unit, type_latest(function->context),
                                       function->suffix, has_identity, own);
    if (status == SKL_ERR_BUILD && local == 0)
        return explain_refusal(function, read);
    text_join(&own->scoped, &read->types);
    if (own->for_any_window.length > 0)
        text_join(&own->for_any_window, &read->types);
    if (local > 0)
        text_join(&function->other_texts[local], &own->scoped);
    if (status == SKL_OK)
        status = text_status(local > 0 ? &function->other_texts[local] : &own->scoped);
    signature_free(&other);
    return status;
}

/* A source is preprocessed again for each device that is unlike the first. */
static skl_status read_signature(skl_function *function, const char *source, const char *identity)
{
    skl_context *context = function->context;
    translation *read;
    RETURN_IF_ERROR(ALLOCATE(function->other_texts, (size_t)context->local_count));
    RETURN_IF_ERROR(ALLOCATE(function->outside_scopes, (size_t)context->local_count));
    function->text_count = context->local_count;
    RETURN_IF_ERROR(ALLOCATE(read, (size_t)context->local_count));
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++)
        if (d == 0 || !translate_alike(&context->devices[d], &context->devices[0])) {
            if (status == SKL_OK)
                status =
                    translate(context, &context->devices[d], source, "source", identity, &read[d]);
            if (status == SKL_OK)
                status = outside_remember(context, &read[d], &function->outside_scopes[d]);
            if (status == SKL_OK)
                status =
                    join_key(function, &read[d], &function->outside_scopes[d], identity != NULL);
        }
    (void)snprintf(function->suffix, sizeof function->suffix, SCOPE_MARK "%0*" PRIx64, SCOPE_DIGITS,
                   function->key.high >> (64 - 4 * SCOPE_DIGITS));
    for (int d = 0; d < context->local_count; d++) {
        if (read[d].unit.sorted)
            if (status == SKL_OK)
                status = read_for_device(function, d, &read[d], identity != NULL);
        translation_free(&read[d]);
    }
    free(read);
    return status;
}

static parameter resolve(const skl_context *context, const declared_type *as)
{
    const char *name = as->type;
    if (strcmp(name, "size_t") == 0 || strcmp(name, "ptrdiff_t") == 0)
        name = *name == 's' ? "ulong" : "long";
    parameter resolved = {.as = as,
                          .type = type_find(context, name),
                          .is_void = strcmp(name, "void") == 0,
                          .is_bool = strcmp(name, "bool") == 0 || strcmp(name, "_Bool") == 0,
                          .is_window = is_window_type(name),
                          .window_type = window_element(type_latest(context), name)};
    resolved.size = resolved.type ? resolved.type->size : resolved.is_bool;
    return resolved;
}

static bool is_element(const parameter *of, const element_type *type)
{
    return type && of->type == type && of->as->passed == BY_VALUE;
}

static bool is_operator(const skl_function *function)
{
    const element_type *type = function->result.type;
    return !function->signature.is_kernel && is_element(&function->result, type) &&
           function->signature.count >= 2 && is_element(&function->parameters[0], type) &&
           is_element(&function->parameters[1], type);
}

static bool needs_measuring(const skl_function *function, int index)
{
    const parameter *of = &function->parameters[index];
    return of->size == 0 && of->as->passed == BY_VALUE && !of->is_window;
}

/* Writes the source as it is checked. */
static void write_checked(const skl_function *function, text *to)
{
    const signature *read = &function->signature;
    const element_type *named = read->takes_window ? function->parameters[0].window_type : NULL;
    const text *checked = read->takes_window && !named ? &read->for_any_window : &read->scoped;
    if (read->takes_window) {
        /* A text for any window is full of unused values, and Oclgrind ignores the flag against
         * warnings. Any type will do for it. */
        text_add(to, "#pragma clang diagnostic ignored \"-Wunused-value\"\n");
        window_types_declare(type_latest(function->context),
                             named ? named : type_find(function->context, "int"),
                             text_string(checked), true, to);
    }
    text_join(to, checked);
}

/* Compiles the source, and learns the sizes of its own types and the identity's bytes. */
static skl_status examine(skl_function *function, bool wants_identity)
{
    text source = {0};
    write_checked(function, &source);
    text_add(&source, PROBE_OPENING);
    bool runs = wants_identity;
    for (int i = 0; i < function->signature.count; i++)
        if (needs_measuring(function, i)) {
            text_format(&source, "skl_facts[%d] = sizeof(%s);\n", i,
                        function->parameters[i].as->type);
            runs = true;
        }
    size_t identity_size = wants_identity ? function->result.size : 0;
    if (wants_identity)
        text_format(&source, "*(__global %s *)(skl_facts + %d) = skl_identity%s();\n",
                    function->result.type->name, MAX_PARAMETERS, function->suffix);

    uint64_t *facts;
    skl_status status = ALLOCATE(facts, MAX_PARAMETERS + divide_up(identity_size, sizeof *facts));
    if (status == SKL_OK)
        status = ask_first_device(function, &source, facts, runs ? SIZES_BYTES + identity_size : 0);
    for (int i = 0; i < function->signature.count && status == SKL_OK; i++)
        if (needs_measuring(function, i))
            function->parameters[i].size = facts[i];
    if (wants_identity)
        if (status == SKL_OK)
            status = ALLOCATE(function->identity, identity_size);
    if (wants_identity && status == SKL_OK)
        memcpy(function->identity, facts + MAX_PARAMETERS, identity_size);
    free(facts);
    text_free(&source);
    return status;
}

static skl_status examine_kernel(skl_function *function)
{
    device *on = &function->context->devices[0];
    launch built;
    RETURN_IF_ERROR(function_start_kernel(function, on, &built));
    RETURN_IF_ERROR(kernel_info_required_group(&built, function->required_group));
    for (int i = 0; i < function->signature.count; i++)
        if (needs_measuring(function, i))
            return examine(function, false);
    return SKL_OK;
}

skl_status function_compile(skl_function *function, const char *source, const char *identity)
{
    const signature *read = &function->signature;
    RETURN_IF_ERROR(read_signature(function, source, identity));
    RETURN_IF_ERROR(ALLOCATE(function->parameters, (size_t)read->count));
    function->result = resolve(function->context, &read->result);
    for (int i = 0; i < read->count; i++)
        function->parameters[i] = resolve(function->context, &read->parameters[i]);

    if (identity && !is_operator(function)) {
        /* A misspelt type is the compiler's to report, but not an identity for the wrong head. */
        function_clear(function);
        RETURN_IF_ERROR(function_compile(function, source, NULL));
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" is no operator: it must take two elements of one registered or "
                    "built-in type and return that type, but takes (%s, %s) and returns %s",
                    read->name, read->count > 0 ? read->parameters[0].declared : "nothing",
                    read->count > 1 ? read->parameters[1].declared : "nothing",
                    read->result.declared);
    }
    RETURN_IF_ERROR(read->is_kernel ? examine_kernel(function)
                                    : examine(function, identity != NULL));
    for (int d = 0; d < function->context->local_count; d++)
        RETURN_IF_ERROR(stack_check(&function->context->devices[d], read->private_bytes, 1));
    return SKL_OK;
}
