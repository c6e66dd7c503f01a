#include "function/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "function/tokens.h"

#define ONE(spelling, bytes, kind)               \
    {                                            \
        spelling, bytes, bytes, kind, NULL, NULL \
    }
#define FAMILY(base, bytes, kind)                                                         \
    ONE(base, bytes, kind), ONE(base "2", 2UL * (bytes), NO_NUMBER),                      \
        ONE(base "3", 4UL * (bytes), NO_NUMBER), ONE(base "4", 4UL * (bytes), NO_NUMBER), \
        ONE(base "8", 8UL * (bytes), NO_NUMBER), ONE(base "16", 16UL * (bytes), NO_NUMBER)

static const element_type built_in[] = {
    FAMILY("float", 4, REAL_NUMBER),   FAMILY("double", 8, REAL_NUMBER),
    FAMILY("int", 4, SIGNED_NUMBER),   FAMILY("uint", 4, UNSIGNED_NUMBER),
    FAMILY("long", 8, SIGNED_NUMBER),  FAMILY("ulong", 8, UNSIGNED_NUMBER),
    FAMILY("short", 2, SIGNED_NUMBER), FAMILY("ushort", 2, UNSIGNED_NUMBER),
    FAMILY("char", 1, SIGNED_NUMBER),  FAMILY("uchar", 1, UNSIGNED_NUMBER),
    FAMILY("half", 2, NO_NUMBER)};

static const char *const other_names[][2] = {
    {"int8_t", "char"},           {"uint8_t", "uchar"},     {"int16_t", "short"},
    {"uint16_t", "ushort"},       {"int32_t", "int"},       {"uint32_t", "uint"},
    {"int64_t", "long"},          {"uint64_t", "ulong"},    {"unsigned char", "uchar"},
    {"unsigned short", "ushort"}, {"unsigned int", "uint"}, {"unsigned long", "ulong"},
    {"unsigned", "uint"},         {"signed char", "char"}};
enum { STDINT_NAMES = 8 };

struct type_registry {
    owned link;
    element_type *latest, *reserved;
};

bool type_may_have_padding(const element_type *type)
{
    return type->source || strchr(type->name, '3');
}

const element_type *type_built_in(size_t index)
{
    return index < COUNT_OF(built_in) ? &built_in[index] : NULL;
}

const element_type *type_latest(const skl_context *context)
{
    return context->types ? context->types->latest : NULL;
}

const element_type *type_find(const skl_context *context, const char *name)
{
    for (const element_type *type = type_latest(context); type; type = type->earlier)
        if (strcmp(type->name, name) == 0)
            return type;
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (strcmp(other_names[i][0], name) == 0)
            name = other_names[i][1];
    name += strncmp(name, "cl_", 3) == 0 ? 3 : 0;
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(built_in[i].name, name) == 0)
            return &built_in[i];
    return NULL;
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
        free(type);
    }
    free(registry->reserved);
    free(registry);
}

skl_status type_reserve(skl_context *context)
{
    if (!context->types) {
        TRY(ALLOCATE(context->types, 1));
        context_own(context, &context->types->link, destroy_registry);
    }
    return context->types->reserved ? SKL_OK : ALLOCATE(context->types->reserved, 1);
}

void type_register(skl_context *context, element_type added)
{
    struct type_registry *registry = context->types;
    added.earlier = registry->latest;
    *registry->reserved = added;
    registry->latest = registry->reserved;
    registry->reserved = NULL;
}

static void write_other_name(const char *name, const char *meaning, const char *uses,
                             const text *definitions, text *to)
{
    if (mentions_word(uses, name) || mentions_word(text_string(definitions), name))
        text_format(to, "#define %s %s\n", name, meaning);
}

skl_status type_write_definitions(const skl_context *context, const char *uses, text *to)
{
    /* A type can use only earlier ones, so one walk back finds all, each to go in front. */
    text definitions = {0};
    for (const element_type *type = type_latest(context); type; type = type->earlier) {
        if (!mentions_word(uses, type->name) &&
            !mentions_word(text_string(&definitions), type->name))
            continue;
        text longer = {0};
        text_format(&longer, "#line 1 \"type %s\"\n%s\n", type->name, type->source);
        text_join(&longer, &definitions);
        text_free(&definitions);
        definitions = longer;
    }
    for (size_t i = 0; i < STDINT_NAMES; i++)
        write_other_name(other_names[i][0], other_names[i][1], uses, &definitions, to);
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "cl_%s", built_in[i].name);
        /* The host's cl_half is a 16-bit integer, and a device may allow no half in a struct. */
        write_other_name(name, strcmp(name, "cl_half") == 0 ? "ushort" : built_in[i].name, uses,
                         &definitions, to);
    }
    text_join(to, &definitions);
    text_free(&definitions);
    return text_status(to);
}
