#include "function/outside.h"

#include <stdlib.h>

#include "function/built_ins.h"
#include "function/emit.h"
#include "function/type.h"

skl_status outside_scope_save(const skl_context *context, const translation *source,
                              outside_scope *kept)
{
    const translation_unit *unit = &source->unit;
    if (!tokens_contain(&unit->code, 0, unit->code.count, "skl_window*"))
        return SKL_OK;
    macro_write_all(&source->preprocessor.macros, &kept->macros);
    /* In the expression, the names of built-in functions and of element types keep their usual
     * meanings, even if the source declares its own. */
    for (size_t i = 0; i < unit->name_count; i++) {
        const declaration *declared = &unit->names[i];
        if (declared->kind != KIND_TAG && !built_in_exists(declared->name) &&
            !type_find_token(type_latest(context), declared->name))
            text_format(&kept->names, "%.*s ", SPELLING(declared->name));
    }
    RETURN_IF_ERROR(text_status(&kept->macros));
    return text_status(&kept->names);
}

void outside_scope_free(outside_scope *kept)
{
    text_free(&kept->macros);
    text_free(&kept->names);
}

skl_status outside_write(skl_context *context, device *on, const outside_scope *kept,
                         const char *suffix, const char *expression, text *to)
{
    text source = {0};
    text_format(&source, "%s#line 1\n%s", text_string(&kept->macros), expression);
    translation read = {0};
    const token_list *tokens = &read.unit.tokens;
    token_edit *edits = NULL;
    skl_status status = text_status(&source);
    if (status == SKL_OK)
        status = translate(context, on, text_string(&source), "outside", NULL, &read);
    if (status == SKL_OK)
        status = ALLOCATE(edits, tokens->count);
    /* The source's names get its suffix here too, except as members and tags. */
    for (size_t at = 0; status == SKL_OK && at < tokens->count; at++)
        edits[at].is_renamed = !token_in(token_at(tokens, at - 1), ". -> struct union enum") &&
                               token_in(&tokens->items[at], text_string(&kept->names));
    if (status == SKL_OK) {
        text_join(to, &read.types);
        emit_opening(tokens, to);
        text_add(to, "SKL_INLINE skl_x skl_outside(void) { return");
        emit_tokens(tokens, edits, suffix, to);
        text_add(to, "; }\n");
        emit_closing(tokens, to);
    }
    free(edits);
    translation_free(&read);
    text_free(&source);
    return status;
}
