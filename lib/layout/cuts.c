#include "layout/cuts.h"

#include <assert.h>
#include <stdlib.h>

struct cuts_table {
    size_t references;
    uint64_t longest;
    digest hash;       /* of the starts */
    uint64_t starts[]; /* one for each part, and then the length */
};

range even_part(range whole, int parts, int index)
{
    assert(index >= 0 && index < parts);
    /* Each part gets `share` elements, and the first `longer` parts get one more. */
    uint64_t share = range_count(whole) / (uint64_t)parts;
    uint64_t longer = range_count(whole) % (uint64_t)parts;
    uint64_t first = whole.first + (uint64_t)index * share + min_of((uint64_t)index, longer);
    return (range){first, first + share + ((uint64_t)index < longer)};
}

struct cuts cuts_even(int parts, uint64_t length)
{
    return (struct cuts){CUTS_EVEN, parts, length, NULL};
}

struct cuts cuts_single(int parts, uint64_t length)
{
    bool is_even_too = parts == 1 || length <= 1;
    return (struct cuts){is_even_too ? CUTS_EVEN : CUTS_SINGLE, parts, length, NULL};
}

static skl_status create_table(int parts, struct cuts_table **table)
{
    *table = allocate_zeroed(1, sizeof **table + ((size_t)parts + 1) * sizeof(uint64_t));
    return *table ? SKL_OK : SKL_ERR_MEMORY;
}

/* Takes a table whose starts are filled in, and keeps it only if no formula gives them. */
static struct cuts from_table(int parts, struct cuts_table *table)
{
    uint64_t length = table->starts[parts];
    struct cuts even = cuts_even(parts, length);
    bool is_even = true;
    for (int part = 0; part < parts; part++) {
        is_even &= table->starts[part] == cuts_start(&even, part);
        table->longest = max_of(table->longest, table->starts[part + 1] - table->starts[part]);
    }
    if (is_even || table->starts[1] == length) {
        free(table);
        return is_even ? even : cuts_single(parts, length);
    }
    table->references = 1;
    table->hash = digest_bytes(table->starts, ((size_t)parts + 1) * sizeof(uint64_t));
    return (struct cuts){CUTS_LISTED, parts, length, table};
}

skl_status cuts_from_counts(int parts, const uint64_t *counts, struct cuts *created)
{
    struct cuts_table *table;
    RETURN_IF_ERROR(create_table(parts, &table));
    for (int part = 0; part < parts; part++)
        table->starts[part + 1] = table->starts[part] + counts[part];
    *created = from_table(parts, table);
    return SKL_OK;
}

skl_status cuts_from_starts(int parts, const uint64_t *starts, struct cuts *created)
{
    struct cuts_table *table;
    RETURN_IF_ERROR(create_table(parts, &table));
    assert(starts[0] == 0);
    for (int part = 1; part <= parts; part++) {
        assert(starts[part] >= starts[part - 1]);
        table->starts[part] = starts[part];
    }
    *created = from_table(parts, table);
    return SKL_OK;
}

skl_status cuts_of_range(const struct cuts *whole, range elements, struct cuts *created)
{
    struct cuts_table *table;
    RETURN_IF_ERROR(create_table(whole->parts, &table));
    for (int part = 1; part <= whole->parts; part++)
        table->starts[part] = range_count(range_overlap(elements, cuts_span(whole, 0, part)));
    *created = from_table(whole->parts, table);
    return SKL_OK;
}

void cuts_assign(struct cuts *to, const struct cuts *from)
{
    /* The reference is taken first, since `to` may hold the only other one. */
    struct cuts copy = *from;
    if (copy.table)
        copy.table->references++;
    cuts_release(to);
    *to = copy;
}

void cuts_release(struct cuts *cuts)
{
    assert(!cuts->table || cuts->table->references > 0);
    if (cuts->table && --cuts->table->references == 0)
        free(cuts->table);
    *cuts = (struct cuts){0};
}

uint64_t cuts_start(const struct cuts *cuts, int part)
{
    assert(part >= 0 && part <= cuts->parts);
    if (part == 0)
        return 0;
    if (part == cuts->parts || cuts->form == CUTS_SINGLE)
        return cuts->length;
    return cuts->table ? cuts->table->starts[part]
                       : even_part((range){0, cuts->length}, cuts->parts, part).first;
}

uint64_t cuts_longest(const struct cuts *cuts)
{
    /* In both formulas, no part is longer than the first. */
    return cuts->table ? cuts->table->longest : cuts_start(cuts, 1);
}

bool cuts_equal(const struct cuts *a, const struct cuts *b)
{
    return a->form == b->form && a->parts == b->parts && a->length == b->length &&
           (!a->table || digest_equal(a->table->hash, b->table->hash));
}

digest cuts_digest(const struct cuts *cuts)
{
    const uint64_t formula[] = {cuts->form, (uint64_t)cuts->parts, cuts->length};
    return digest_join(digest_bytes(formula, sizeof formula),
                       cuts->table ? cuts->table->hash : (digest){0});
}

/* Bisection for the first part that ends after the index, which skips empty parts. */
int cuts_owner(const struct cuts *cuts, uint64_t index)
{
    assert(index < cuts->length);
    int low = 0, high = cuts->parts - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (cuts_start(cuts, middle + 1) > index)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool cuts_next_piece(const struct cuts *cuts, range *rest, int *part, range *piece)
{
    if (range_is_empty(*rest))
        return false;
    *part = cuts_owner(cuts, rest->first);
    *piece = range_overlap(*rest, cuts_part(cuts, *part));
    rest->first = piece->end;
    return true;
}
