#include "function/element_type.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

#define TYPE(spelling, bytes, kind)                    \
    {                                                  \
        spelling, bytes, bytes, kind, NULL, NULL, NULL \
    }
#define FAMILY(base, bytes, kind)                                                           \
    TYPE(base, bytes, kind), TYPE(base "2", 2UL * (bytes), NO_NUMBER),                      \
        TYPE(base "3", 4UL * (bytes), NO_NUMBER), TYPE(base "4", 4UL * (bytes), NO_NUMBER), \
        TYPE(base "8", 8UL * (bytes), NO_NUMBER), TYPE(base "16", 16UL * (bytes), NO_NUMBER)

static const element_type built_in[] = {
    FAMILY("float", 4, REAL_NUMBER),   FAMILY("double", 8, REAL_NUMBER),
    FAMILY("int", 4, SIGNED_NUMBER),   FAMILY("uint", 4, UNSIGNED_NUMBER),
    FAMILY("long", 8, SIGNED_NUMBER),  FAMILY("ulong", 8, UNSIGNED_NUMBER),
    FAMILY("short", 2, SIGNED_NUMBER), FAMILY("ushort", 2, UNSIGNED_NUMBER),
    FAMILY("char", 1, SIGNED_NUMBER),  FAMILY("uchar", 1, UNSIGNED_NUMBER),
    FAMILY("half", 2, NO_NUMBER)};

/* Each is an alias and the type's own name. The first STDINT_NAMES are those of <stdint.h>. */
static const char *const aliases[][2] = {
    {"int8_t", "char"},           {"uint8_t", "uchar"},     {"int16_t", "short"},
    {"uint16_t", "ushort"},       {"int32_t", "int"},       {"uint32_t", "uint"},
    {"int64_t", "long"},          {"uint64_t", "ulong"},    {"unsigned char", "uchar"},
    {"unsigned short", "ushort"}, {"unsigned int", "uint"}, {"unsigned long", "ulong"},
    {"unsigned", "uint"},         {"signed char", "char"}};
enum { STDINT_NAMES = 8 };

bool type_may_have_padding(const element_type *type)
{
    return type->source || strchr(type->name, '3');
}

const element_type *type_built_in(size_t index)
{
    return index < COUNT_OF(built_in) ? &built_in[index] : NULL;
}

const char *type_stdint_name(size_t index)
{
    return index < STDINT_NAMES ? aliases[index][0] : NULL;
}

const element_type *type_find_from(const element_type *latest, const char *name)
{
    for (const element_type *type = latest; type; type = type->earlier)
        if (strcmp(type->name, name) == 0)
            return type;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i][0], name) == 0)
            name = aliases[i][1];
    if (strncmp(name, "cl_", strlen("cl_")) == 0)
        name += strlen("cl_");
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (strcmp(built_in[i].name, name) == 0)
            return &built_in[i];
    return NULL;
}

const element_type *type_find_token(const element_type *latest, const token *name)
{
    char spelling[NAME_CAPACITY];
    (void)snprintf(spelling, sizeof spelling, "%.*s", SPELLING(name));
    return type_find_from(latest, spelling);
}
