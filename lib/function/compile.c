/* A function is made in these steps:
 *
 *     1. The source is preprocessed for the first device, and for each that is unlike it
 *        (translate.c). The hash of the results becomes the function's key, and gives the suffix
 *        for its names.
 *     2. Each result is put in a scope of its own. The first also gives the signature
 *        (signature.c).
 *     3. The signature's types are looked up among the element types.
 *     4. The first device's compiler builds the source alone, so that errors show now and not in
 *        some skeleton. The same probe gives the sizes of the source's own types, and the bytes of
 *        an operator's identity. */
#include "function/compile.h"

#include <assert.h>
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

/* A probe's results are the size of each parameter, and then an operator's identity. */
enum { SIZES_BYTES = MAX_PARAMETERS * sizeof(uint64_t) };

/* Ends the probe that `source` has opened, runs it, and frees the text. */
static skl_status probe_first_device(const skl_function *function, text *source, void *results,
                                     size_t bytes)
{
    skl_context *context = function->context;
    const char *label = *function_name(function) ? function_name(function) : "the source";
    text_add(source, PROBE_CLOSING);
    skl_status status = probe(context, &context->devices[0], source, label, results, bytes);
    text_free(source);
    return status;
}

/* For a source whose signature cannot be read. If it is not even valid OpenCL C, the compiler's
 * message is more helpful than ours, so that is tried first. Always fails. */
static skl_status prefer_compiler_error(const skl_function *function, const translation *read)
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
    RETURN_IF_ERROR(probe_first_device(function, &whole, NULL, 0));
    return FAIL(SKL_ERR_BUILD, "%s", own_message);
}

/* The key is made from the preprocessed text, so it covers headers and build_options. */
static skl_status add_to_key(skl_function *function, const translation *read,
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

/* The first device's source gives the signature. */
static skl_status scope_for_first_device(skl_function *function, const translation *read,
                                         bool has_identity)
{
    signature *own = &function->signature;
    skl_status status = signature_read(&read->unit, type_latest(function->context),
                                       function->suffix, has_identity, own);
    if (status == SKL_ERR_BUILD)
        return prefer_compiler_error(function, read);
    if (status != SKL_OK)
        return status;
    text_join(&own->scoped, &read->types);
    if (own->for_any_window.length > 0)
        text_join(&own->for_any_window, &read->types);
    return text_status(&own->scoped);
}

/* Of another device's source, only the scoped text is kept. */
static skl_status scope_for_other_device(skl_function *function, const translation *read,
                                         bool has_identity, text *scoped)
{
    signature other;
    skl_status status = signature_read(&read->unit, type_latest(function->context),
                                       function->suffix, has_identity, &other);
    text_join(scoped, &other.scoped);
    text_join(scoped, &read->types);
    signature_free(&other);
    return status == SKL_OK ? text_status(scoped) : status;
}

/* Devices whose compilers define the same macros as the first's share its text. */
static bool needs_own_text(const skl_context *context, int local)
{
    return local == 0 || !translate_alike(&context->devices[local], &context->devices[0]);
}

/* `read` has room for each device's translation. All must be made before any is put in its
 * scope, since the suffix depends on all of them. */
static skl_status translate_and_scope(skl_function *function, const char *source,
                                      const char *identity, translation *read)
{
    skl_context *context = function->context;
    bool has_identity = identity != NULL;
    for (int d = 0; d < context->local_count; d++) {
        if (!needs_own_text(context, d))
            continue;
        outside_scope *for_outside = &function->outside_scopes[d];
        RETURN_IF_ERROR(
            translate(context, &context->devices[d], source, "source", identity, &read[d]));
        RETURN_IF_ERROR(outside_scope_save(context, &read[d], for_outside));
        RETURN_IF_ERROR(add_to_key(function, &read[d], for_outside, has_identity));
    }
    (void)snprintf(function->suffix, sizeof function->suffix, SCOPE_MARK "%0*" PRIx64, SCOPE_DIGITS,
                   function->key.high >> (64 - 4 * SCOPE_DIGITS));
    RETURN_IF_ERROR(scope_for_first_device(function, &read[0], has_identity));
    for (int d = 1; d < context->local_count; d++)
        if (needs_own_text(context, d))
            RETURN_IF_ERROR(scope_for_other_device(function, &read[d], has_identity,
                                                   &function->other_texts[d]));
    return SKL_OK;
}

static skl_status read_signature(skl_function *function, const char *source, const char *identity)
{
    int devices = function->context->local_count;
    assert(devices > 0);
    RETURN_IF_ERROR(ALLOCATE(function->other_texts, (size_t)devices));
    RETURN_IF_ERROR(ALLOCATE(function->outside_scopes, (size_t)devices));
    function->text_count = devices;
    translation *read;
    RETURN_IF_ERROR(ALLOCATE(read, (size_t)devices));
    skl_status status = translate_and_scope(function, source, identity, read);
    for (int d = 0; d < devices; d++)
        translation_free(&read[d]);
    free(read);
    return status;
}

static parameter resolve_type(const skl_context *context, const declared_type *as)
{
    const char *name = as->type;
    if (strcmp(name, "size_t") == 0)
        name = "ulong";
    else if (strcmp(name, "ptrdiff_t") == 0)
        name = "long";
    parameter resolved = {.as = as,
                          .type = type_find(context, name),
                          .is_void = strcmp(name, "void") == 0,
                          .is_bool = strcmp(name, "bool") == 0 || strcmp(name, "_Bool") == 0,
                          .is_window = is_window_type(name),
                          .window_type = window_element(type_latest(context), name)};
    if (resolved.type)
        resolved.size = resolved.type->size;
    else if (resolved.is_bool)
        resolved.size = 1;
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

/* Only the compiler knows the size of a value whose type is the source's own. */
static bool needs_measuring(const skl_function *function, int index)
{
    const parameter *of = &function->parameters[index];
    return of->size == 0 && of->as->passed == BY_VALUE && !of->is_window;
}

/* Writes the source so that it compiles without a template: with stubs for any windows. */
static void write_checkable_source(const skl_function *function, text *to)
{
    const signature *read = &function->signature;
    const element_type *named = read->takes_window ? function->parameters[0].window_type : NULL;
    const text *checked = read->takes_window && !named ? &read->for_any_window : &read->scoped;
    if (read->takes_window) {
        /* The text that window_check.c makes is full of unused values, and Oclgrind ignores the
         * flag against warnings. That text compiles with any element type, so int will do. */
        text_add(to, "#pragma clang diagnostic ignored \"-Wunused-value\"\n");
        window_types_declare(type_latest(function->context),
                             named ? named : type_find(function->context, "int"),
                             text_string(checked), true, to);
    }
    text_join(to, checked);
}

/* Compiles the source, and learns the sizes of its own types and the identity's bytes. */
static skl_status check_and_measure(skl_function *function, bool wants_identity)
{
    text source = {0};
    write_checkable_source(function, &source);
    text_add(&source, PROBE_OPENING);
    bool has_results = wants_identity;
    for (int i = 0; i < function->signature.count; i++)
        if (needs_measuring(function, i)) {
            text_format(&source, "skl_results[%d] = sizeof(%s);\n", i,
                        function->parameters[i].as->type);
            has_results = true;
        }
    size_t identity_size = wants_identity ? function->result.size : 0;
    if (wants_identity)
        text_format(&source, "*(__global %s *)(skl_results + %d) = skl_identity%s();\n",
                    function->result.type->name, MAX_PARAMETERS, function->suffix);

    uint64_t *results;
    skl_status status =
        ALLOCATE(results, MAX_PARAMETERS + divide_up(identity_size, sizeof *results));
    if (status == SKL_OK)
        status = probe_first_device(function, &source, results,
                                    has_results ? SIZES_BYTES + identity_size : 0);
    for (int i = 0; i < function->signature.count && status == SKL_OK; i++)
        if (needs_measuring(function, i))
            function->parameters[i].size = results[i];
    if (status == SKL_OK && wants_identity)
        status = ALLOCATE(function->identity, identity_size);
    if (status == SKL_OK && wants_identity)
        memcpy(function->identity, results + MAX_PARAMETERS, identity_size);
    free(results);
    text_free(&source);
    return status;
}

/* A __kernel is checked by building it as it will run. It needs a probe only for sizes. */
static skl_status check_kernel(skl_function *function)
{
    device *on = &function->context->devices[0];
    launch built;
    RETURN_IF_ERROR(function_start_kernel(function, on, &built));
    RETURN_IF_ERROR(kernel_info_required_group(&built, function->required_group));
    for (int i = 0; i < function->signature.count; i++)
        if (needs_measuring(function, i))
            return check_and_measure(function, false);
    return SKL_OK;
}

skl_status function_compile(skl_function *function, const char *source, const char *identity)
{
    const signature *read = &function->signature;
    RETURN_IF_ERROR(read_signature(function, source, identity));
    RETURN_IF_ERROR(ALLOCATE(function->parameters, (size_t)read->count));
    function->result = resolve_type(function->context, &read->result);
    for (int i = 0; i < read->count; i++)
        function->parameters[i] = resolve_type(function->context, &read->parameters[i]);

    if (identity && !is_operator(function)) {
        /* The cause may be a misspelt type, which the compiler reports better. So compile the
         * source first, but without the identity, whose errors would only mislead. */
        function_clear(function);
        RETURN_IF_ERROR(function_compile(function, source, NULL));
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" is no operator: it must take two elements of one registered or "
                    "built-in type and return that type, but takes (%s, %s) and returns %s",
                    read->name, read->count > 0 ? read->parameters[0].declared : "nothing",
                    read->count > 1 ? read->parameters[1].declared : "nothing",
                    read->result.declared);
    }
    RETURN_IF_ERROR(read->is_kernel ? check_kernel(function)
                                    : check_and_measure(function, identity != NULL));
    for (int d = 0; d < function->context->local_count; d++)
        RETURN_IF_ERROR(stack_check(&function->context->devices[d], read->private_bytes, 1));
    return SKL_OK;
}
