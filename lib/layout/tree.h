/* The one binary tree that reduce follows over the global indices. Node n of level l covers the
 * indices from n << l. A node whose right child would start past the end equals its left child. */
#ifndef LAYOUT_TREE_H
#define LAYOUT_TREE_H

#include "layout/range.h"

enum { TREE_LEVELS = 65, TREE_SLOTS = 2 * TREE_LEVELS };

typedef struct {
    int level;
    uint64_t index;
} tree_node;

/* A part yields at most one even and one odd node a level. This is the node's place among them. */
static inline int tree_slot(tree_node node)
{
    return 2 * node.level + (int)(node.index & 1);
}

/* The nodes, `levels` higher, that lie wholly over these. `last` says that nothing follows them. */
range tree_ascend(range nodes, int levels, bool last);

/* The largest subtrees in a part that is not the whole vector, from left to right. Returns how
 * many, TREE_SLOTS at most. */
int tree_subtrees(range part, uint64_t length, tree_node *subtrees);

/* Folds subtrees, pushed from left to right, as a stack machine would. */
typedef struct {
    uint64_t length;
    int depth;
} tree_stack;

/* Returns how many times the two top values are joined after this push. */
int tree_push(tree_stack *stack, tree_node node);

#endif
