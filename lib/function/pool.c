#include "function/pool.h"

#include <stdlib.h>
#include <string.h>

struct pool_block {
    struct pool_block *earlier;
    max_align_t data[];
};

void *pool_allocate(pool *from, size_t bytes)
{
    struct pool_block *block = allocate_zeroed(1, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->earlier = from->latest;
    from->latest = block;
    return block->data;
}

skl_status pool_keep_text(pool *into, text *built, const char **kept)
{
    skl_status status = text_status(built);
    char *copy = status == SKL_OK ? pool_allocate(into, built->length + 1) : NULL;
    if (copy)
        *kept = memcpy(copy, text_string(built), built->length);
    text_free(built);
    return copy ? SKL_OK : SKL_ERR_MEMORY;
}

void pool_free(pool *all)
{
    while (all->latest) {
        struct pool_block *block = all->latest;
        all->latest = block->earlier;
        free(block);
    }
}
