#include "function/type.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "function/tokens.h"

struct type_registry {
    owned link;
    element_type *latest, *reserved;
};

const element_type *type_latest(const skl_context *context)
{
    return context->types ? context->types->latest : NULL;
}

const element_type *type_find(const skl_context *context, const char *name)
{
    return type_find_from(type_latest(context), name);
}

skl_status type_require(const skl_context *context, const char *name, const element_type **type)
{
    if (!name)
        return FAIL(SKL_ERR_ARGUMENT, "the type's name is NULL");
    *type = type_find(context, name);
    if (!*type)
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" is no element type; name one of OpenCL C whose size is fixed, or "
                    "register it with SKL_DEFINE first",
                    name);
    return SKL_OK;
}

static void destroy_registry(owned *link)
{
    struct type_registry *registry = (struct type_registry *)link;
    for (element_type *type = registry->latest, *earlier; type; type = earlier) {
        earlier = type->earlier;
        free((char *)type->name);
        free((char *)type->source);
        free((char *)type->definition);
        free(type);
    }
    free(registry->reserved);
    free(registry);
}

skl_status type_reserve(skl_context *context)
{
    if (!context->types) {
        RETURN_IF_ERROR(ALLOCATE(context->types, 1));
        context_own(context, &context->types->link, destroy_registry);
    }
    return context->types->reserved ? SKL_OK : ALLOCATE(context->types->reserved, 1);
}

void type_register(skl_context *context, element_type added)
{
    struct type_registry *registry = context->types;
    assert(registry && registry->reserved);
    added.earlier = registry->latest;
    *registry->reserved = added;
    registry->latest = registry->reserved;
    registry->reserved = NULL;
}

static void define_alias_if_used(const char *name, const char *meaning, const char *uses,
                                 const text *definitions, text *to)
{
    if (mentions_word(uses, name) || mentions_word(text_string(definitions), name))
        text_format(to, "#define %s %s\n", name, meaning);
}

void type_collect_definitions(const element_type *latest, const char *uses, text *to)
{
    /* A type can use only earlier ones. So one walk from the latest back finds all that are needed,
     * and each goes in front of those found so far. */
    text definitions = {0};
    for (const element_type *type = latest; type; type = type->earlier) {
        if (!mentions_word(uses, type->name) &&
            !mentions_word(text_string(&definitions), type->name))
            continue;
        text longer = {0};
        text_add(&longer, type->definition);
        text_join(&longer, &definitions);
        text_free(&definitions);
        definitions = longer;
    }
    text_join(to, &definitions);
    text_free(&definitions);
}

skl_status type_write_definitions(const skl_context *context, const char *uses, text *to)
{
    text definitions = {0};
    type_collect_definitions(type_latest(context), uses, &definitions);
    for (size_t i = 0; type_stdint_name(i); i++)
        define_alias_if_used(type_stdint_name(i), type_find_from(NULL, type_stdint_name(i))->name,
                             uses, &definitions, to);
    /* Few sources use any of these many names, and looking for each takes as long as a cached
     * kernel takes to load. */
    bool has_cl_names = strstr(uses, "cl_") || strstr(text_string(&definitions), "cl_");
    for (size_t i = 0; has_cl_names && type_built_in(i); i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "cl_%s", type_built_in(i)->name);
        /* The host's cl_half is a 16-bit integer, and a device may allow no half in a struct. */
        define_alias_if_used(name, strcmp(name, "cl_half") == 0 ? "ushort" : type_built_in(i)->name,
                             uses, &definitions, to);
    }
    text_join(to, &definitions);
    text_free(&definitions);
    return text_status(to);
}
