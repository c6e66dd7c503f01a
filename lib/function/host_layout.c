#include "function/host_layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "function/sizes.h"
#include "function/type.h"

/* Each choice among this many vector types is tried; any further ones go with the first. */
enum { MAX_CHOSEN = 6 };

static bool warn_of_difference(const monitor *watched, const element_type *type,
                               const source_sizes *on_device, const source_sizes *on_host)
{
    for (size_t i = 0; !on_host->has_other_size && i < on_device->field_count; i++) {
        const field_place *right = &on_device->fields[i], *other = &on_host->fields[i];
        if (!right->name ||
            (right->offset == other->offset && !(right->is_array && right->size != other->size)))
            continue;
        monitor_warn(watched,
                     "field \"%.*s\" of type \"%s\" takes %" PRIu64 " bytes from byte %" PRIu64
                     " on the device, but %" PRIu64 " from byte %" PRIu64
                     " on a host whose vector types "
                     "are laid out as plain structs; use cl_float2 and its like, or add padding",
                     SPELLING(right->name), type->name, right->size, right->offset, other->size,
                     other->offset);
        return true;
    }
    return false;
}

static skl_status compare_layouts(const monitor *watched, const element_type *type,
                                  const translation_unit *unit, const source_sizes *on_device)
{
    static const vector_layout habits[] = {{0, 1, true},  {0, 1, false}, {0, 8, true},
                                           {0, 8, false}, {0, 16, true}, {0, 16, false}};
    uint64_t all = ((uint64_t)1 << min_of(on_device->vector_types, MAX_CHOSEN)) - 1;
    skl_status status = SKL_OK;
    bool warned = false;
    for (uint64_t chosen = all; chosen > 0; chosen--)
        for (size_t i = 0; i < COUNT_OF(habits) && status == SKL_OK && !warned; i++) {
            vector_layout vectors = habits[i];
            vectors.loose_types = chosen | (chosen & 1 ? ~all : 0);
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
        in_directive =
            tokens->items[at].starts_line ? token_is(&tokens->items[at], "#") : in_directive;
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
    if (!is_packed)
        if (status == SKL_OK)
            status = compare_layouts(watched, type, &unit, &on_device);
    free(on_device.fields);
    unit_free(&unit);
    pool_free(&memory);
    text_free(&definitions);
    return status;
}
