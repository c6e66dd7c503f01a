#include "layout/tree.h"

#include <assert.h>

range tree_ascend(range nodes, int levels, bool last)
{
    uint64_t width = (uint64_t)1 << levels;
    uint64_t first = divide_up(nodes.first, width);
    return (range){first, max_of(first, last ? divide_up(nodes.end, width) : nodes.end / width)};
}

/* Climbs level by level. A right child at the start of the range, or a left child at its end, has
 * its sibling in another part, and so is the root of a largest subtree. */
int tree_subtrees(range part, uint64_t length, tree_node *subtrees)
{
    bool last = part.end == length;
    tree_node right[TREE_LEVELS];
    int count = 0, right_count = 0;
    for (int level = 0; !range_is_empty(part) && level < TREE_LEVELS; level++) {
        if (part.first & 1)
            subtrees[count++] = (tree_node){level, part.first};
        if ((part.end & 1) && !last)
            right[right_count++] = (tree_node){level, part.end - 1};
        part = tree_ascend(part, 1, last);
    }
    while (right_count > 0)
        subtrees[count++] = right[--right_count];
    return count;
}

int tree_push(tree_stack *stack, tree_node node)
{
    /* A right child completes its parent, which may be a right child in turn: one join for each
     * trailing 1 bit of the index. After the vector's last node, all that is left is joined. */
    bool last = node.index == (stack->length - 1) >> node.level;
    int joins = last ? stack->depth : __builtin_ctzll(~node.index);
    assert(joins <= stack->depth);
    stack->depth += 1 - joins;
    return joins;
}
