/* The library cannot see the host's definitions, so it tries the likely ones. It lays the struct
 * out for each subset of its vector types being plain structs, in each of the usual ways. If a
 * try gives the right size but another offset, the size check would not have caught it, so we
 * warn. */
#include "function/host_layout.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "function/sizes.h"
#include "function/type.h"

/* Every subset of this many vector types is tried. Any further ones go with the first. */
enum { MAX_SEPARATE_TYPES = 6 };

static bool warn_of_difference(const monitor *watched, const element_type *type,
                               const source_sizes *on_device, const source_sizes *on_host)
{
    if (on_host->has_other_size)
        return false;
    assert(on_host->field_count == on_device->field_count);
    for (size_t i = 0; i < on_device->field_count; i++) {
        const field_layout *right = &on_device->fields[i], *other = &on_host->fields[i];
        /* If an array has another size, its later elements have moved. */
        bool moves =
            right->offset != other->offset || (right->is_array && right->size != other->size);
        if (!right->name || !moves)
            continue;
        monitor_warn(watched,
                     "field \"%.*s\" of type \"%s\" takes %" PRIu64 " bytes from byte %" PRIu64
                     " on the device, but %" PRIu64 " from byte %" PRIu64
                     " on a host whose vector types are laid out as plain structs; "
                     "use cl_float2 and its like, or add padding",
                     SPELLING(right->name), type->name, right->size, right->offset, other->size,
                     other->offset);
        return true;
    }
    return false;
}

static skl_status compare_layouts(const monitor *watched, const element_type *type,
                                  const translation_unit *unit, const source_sizes *on_device)
{
    static const vector_layout usual_layouts[] = {
        {.max_alignment = 1, .has_three_lanes = true},  {.max_alignment = 1},
        {.max_alignment = 8, .has_three_lanes = true},  {.max_alignment = 8},
        {.max_alignment = 16, .has_three_lanes = true}, {.max_alignment = 16}};
    uint64_t all = ((uint64_t)1 << min_of(on_device->vector_types, MAX_SEPARATE_TYPES)) - 1;
    skl_status status = SKL_OK;
    bool warned = false;
    for (uint64_t chosen = all; chosen > 0; chosen--)
        for (size_t i = 0; i < COUNT_OF(usual_layouts) && status == SKL_OK && !warned; i++) {
            vector_layout vectors = usual_layouts[i];
            vectors.plain_types = chosen | (chosen & 1 ? ~all : 0);
            source_sizes on_host;
            status = sizes_measure(unit, type, vectors, NULL, &on_host);
            warned = status == SKL_OK && warn_of_difference(watched, type, on_device, &on_host);
            free(on_host.fields);
        }
    return status;
}

/* The definitions are preprocessed, so their only directives are #line and #pragma. */
static void drop_directives(token_list *tokens)
{
    size_t kept = 0;
    bool in_directive = false;
    for (size_t at = 0; at < tokens->count; at++) {
        if (tokens->items[at].starts_line)
            in_directive = token_is(&tokens->items[at], "#");
        if (!in_directive)
            tokens->items[kept++] = tokens->items[at];
    }
    tokens->count = kept;
}

skl_status host_layout_check(const monitor *watched, const element_type *type)
{
    text definitions = {0};
    pool memory = {0};
    translation_unit unit = {0};
    source_sizes on_device = {0};
    type_collect_definitions(type, type->name, &definitions);
    skl_status status = text_status(&definitions);
    if (status == SKL_OK)
        status = tokens_read(&memory, text_string(&definitions), type->name, &unit.tokens);
    bool is_packed = tokens_contain(&unit.tokens, 0, unit.tokens.count, "pack packed __packed__");
    drop_directives(&unit.tokens);
    unit.source_end = unit.tokens.count;
    if (status == SKL_OK)
        status = unit_read(&unit);
    if (status == SKL_OK)
        status = sizes_measure(&unit, type, (vector_layout){0}, NULL, &on_device);
    /* A packed struct has no alignment to differ in. */
    if (status == SKL_OK && !is_packed)
        status = compare_layouts(watched, type, &unit, &on_device);
    free(on_device.fields);
    unit_free(&unit);
    pool_free(&memory);
    text_free(&definitions);
    return status;
}
