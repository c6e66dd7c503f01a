/* Many small allocations that are freed together. */
#ifndef FUNCTION_POOL_H
#define FUNCTION_POOL_H

#include "base/text.h"

typedef struct {
    struct pool_block *latest;
} pool;

/* Zeroed memory, or NULL with a message. */
void *pool_allocate(pool *from, size_t bytes);

/* Moves a text into the pool, as a string. The text is freed, also after a failure. */
skl_status pool_keep_text(pool *into, text *built, const char **kept);

void pool_free(pool *all);

#endif
