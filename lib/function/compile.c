#include "function/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "function/kernel.h"
#include "function/preprocess.h"
#include "function/probe.h"
#include "function/tokens.h"

/* A probe's facts: the size of each parameter, and then an operator's identity. */
enum { SIZES_BYTES = MOST_PARAMETERS * sizeof(uint64_t) };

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

/* Leaves `regions` NULL if the source has no conditionals. */
static skl_status decide_conditionals(const skl_function *function, const char *source,
                                      uint64_t **regions)
{
    token_list tokens;
    text question = {0};
    skl_status status = tokens_read(source, &tokens);
    size_t count = status == SKL_OK ? preprocess_write_regions(&tokens, &question) : 0;
    free(tokens.items);
    if (count > 0) {
        text_add(&question, PROBE_OPENING);
        for (size_t region = 0; region < count; region++)
            text_format(&question, "#ifdef SKL_REGION_%zu\nskl_facts[%zu] = 1;\n#endif\n", region,
                        region);
        status = ALLOCATE(*regions, count);
        THEN(status, ask_first_device(function, &question, *regions, count * sizeof **regions));
    }
    text_free(&question);
    return status;
}

static skl_status read_signature(skl_function *function, const char *source, const char *identity)
{
    uint64_t *regions = NULL;
    skl_status status = decide_conditionals(function, source, &regions);
    bool decided = status == SKL_OK;
    THEN(status, signature_read(source, identity, function->suffix, regions, &function->signature));
    free(regions);
    if (status != SKL_ERR_BUILD || !decided)
        return status;

    /* If the source is not even valid, the compiler has the better message. */
    char own_message[MESSAGE_CAPACITY];
    memcpy(own_message, message_buffer(), sizeof own_message);
    text whole = {0};
    kernel_declare_window("float", &whole);
    text_format(&whole, "#line 1 \"source\"\n%s\n" PROBE_OPENING, source);
    TRY(ask_first_device(function, &whole, NULL, 0));
    return FAIL(status, "%s", own_message);
}

static parameter resolve(const skl_context *context, const declared_type *as)
{
    const char *name = as->type;
    if (strcmp(name, "size_t") == 0 || strcmp(name, "ptrdiff_t") == 0)
        name = *name == 's' ? "ulong" : "long";
    parameter resolved = {.as = as,
                          .type = type_find(context, name),
                          .is_void = strcmp(name, "void") == 0,
                          .is_bool = strcmp(name, "bool") == 0 || strcmp(name, "_Bool") == 0};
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
    return of->size == 0 && of->as->passed == BY_VALUE && !(index == 0 && function->takes_window);
}

/* Compiles the source, and learns the sizes of its own types and the identity's bytes. */
static skl_status examine(skl_function *function, const char *window_type, bool wants_identity)
{
    text source = {0};
    if (window_type) {
        kernel_declare_window(window_type, &source);
        text_add(&source, "skl_neighbour skl_at(skl_window skl_w, int skl_dx, int skl_dy, "
                          "int skl_dz) { skl_neighbour skl_any; return skl_any; }\n");
    }
    text_join(&source, &function->signature.scoped);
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
                    function->result.type->name, MOST_PARAMETERS, function->suffix);

    uint64_t *facts;
    skl_status status = ALLOCATE(facts, MOST_PARAMETERS + divide_up(identity_size, sizeof *facts));
    THEN(status,
         ask_first_device(function, &source, facts, runs ? SIZES_BYTES + identity_size : 0));
    for (int i = 0; i < function->signature.count && status == SKL_OK; i++)
        if (needs_measuring(function, i))
            function->parameters[i].size = facts[i];
    if (wants_identity)
        THEN(status, ALLOCATE(function->identity, identity_size));
    if (wants_identity && status == SKL_OK)
        memcpy(function->identity, facts + MOST_PARAMETERS, identity_size);
    free(facts);
    text_free(&source);
    return status;
}

static const char *spell(const token *word, char *spelling)
{
    (void)snprintf(spelling, NAME_CAPACITY, "%.*s", (int)least(word->length, NAME_CAPACITY - 1),
                   word->start);
    return spelling;
}

static const element_type *type_with_member(const skl_context *context, const char *member)
{
    const element_type *type = type_latest(context);
    while (type && !mentions_word(type->source, member))
        type = type->earlier;
    return type ? type : type_find(context, "float4");
}

/* What `type name = skl_at(...);` or `skl_at(...).member` tells, or else the result's type. */
static skl_status guess_neighbour(const skl_function *function, const char *source,
                                  const element_type **guess)
{
    const skl_context *context = function->context;
    const element_type *declared = NULL, *by_member = NULL;
    char word[NAME_CAPACITY];
    token_list tokens;
    skl_status status = tokens_read(source, &tokens);
    for (size_t at = 0; at < tokens.count; at++) {
        if (!token_is(&tokens.items[at], "skl_at"))
            continue;
        size_t end = tokens_skip_brackets(&tokens, at + 1);
        if (token_is(token_at(&tokens, end), ".") && !by_member)
            by_member = type_with_member(context, spell(token_at(&tokens, end + 1), word));
        if (token_is(token_at(&tokens, at - 1), "=") && token_in(token_at(&tokens, end), "; ,") &&
            !declared)
            declared = type_find(context, spell(token_at(&tokens, at - 3), word));
    }
    free(tokens.items);
    *guess = declared ? declared : by_member ? by_member : function->result.type;
    *guess = *guess ? *guess : type_find(context, "float");
    return status;
}

/* The grid's element type is not known until skl_stencil, so the source is accepted if it compiles
 * with any likely one: the guess, a registered type, one that the source names, or a number. */
static skl_status examine_stencil(skl_function *function, const char *source)
{
    const element_type *guess;
    TRY(guess_neighbour(function, source, &guess));
    skl_status status = examine(function, guess->name, false);
    char first_message[MESSAGE_CAPACITY];
    memcpy(first_message, message_buffer(), sizeof first_message);

    const element_type *type = type_latest(function->context);
    for (; type && status == SKL_ERR_BUILD; type = type->earlier)
        status = type == guess ? status : examine(function, type->name, false);
    for (size_t i = 0; (type = type_built_in(i)) && status == SKL_ERR_BUILD; i++)
        if (type != guess && (mentions_word(source, type->name) ||
                              mentions_word("int float float4 int4", type->name)))
            status = examine(function, type->name, false);
    return status == SKL_ERR_BUILD ? FAIL(status, "%s", first_message) : status;
}

static skl_status examine_kernel(skl_function *function)
{
    device *on = &function->context->devices[0];
    launch unused;
    TRY(function_start_kernel(function, on, &unused));
    OPENCL(on, clGetKernelWorkGroupInfo, unused.kernel, on->identity.id,
           CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof function->required_group,
           function->required_group, NULL);
    for (int i = 0; i < function->signature.count; i++)
        if (needs_measuring(function, i))
            return examine(function, NULL, false);
    return SKL_OK;
}

skl_status function_compile(skl_function *function, const char *source, const char *identity)
{
    const signature *read = &function->signature;
    TRY(read_signature(function, source, identity));
    TRY(ALLOCATE(function->parameters, (size_t)read->count));
    function->result = resolve(function->context, &read->result);
    for (int i = 0; i < read->count; i++)
        function->parameters[i] = resolve(function->context, &read->parameters[i]);
    function->takes_window = read->count > 0 && strcmp(read->parameters[0].type, "skl_window") == 0;

    if (identity && !is_operator(function)) {
        /* A misspelt type is the compiler's to report, but not an identity for the wrong head. */
        signature_free(&function->signature);
        free(function->parameters);
        function->parameters = NULL;
        TRY(function_compile(function, source, NULL));
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" is no operator: it must take two elements of one registered or "
                    "built-in type and return that type, but takes (%s, %s) and returns %s",
                    read->name, read->count > 0 ? read->parameters[0].declared : "nothing",
                    read->count > 1 ? read->parameters[1].declared : "nothing",
                    read->result.declared);
    }
    return read->is_kernel          ? examine_kernel(function)
           : function->takes_window ? examine_stencil(function, source)
                                    : examine(function, NULL, identity != NULL);
}
