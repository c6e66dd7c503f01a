/* The binary tree in which reduce combines a vector's elements. Its shape depends only on the
 * length, and so the result's bits do not depend on the cuts.
 *
 * The elements are level 0. Node n of level l covers the 2^l indices from n << l. A node whose
 * right child would start past the end equals its left child. Each device reduces the largest
 * subtrees that lie wholly in its part, and the devices' subtrees are then joined from left to
 * right. */
#ifndef LAYOUT_TREE_H
#define LAYOUT_TREE_H

#include "layout/range.h"

enum { TREE_LEVELS = 65, TREE_SLOTS = 2 * TREE_LEVELS };

typedef struct {
    int level;
    uint64_t index;
} tree_node;

/* Among a part's largest subtrees, each level has at most one with an even index and one with an
 * odd index. So this number, which is below TREE_SLOTS, is different for each of them. */
static inline int tree_slot(tree_node node)
{
    return 2 * node.level + (int)(node.index & 1);
}

/* The ancestors, `levels` higher, whose descendants all lie among these nodes. `last` says that the
 * nodes end their level, so that an ancestor that lacks its right descendants counts too. */
range tree_ascend(range nodes, int levels, bool last);

/* The largest subtrees in a part that is not the whole vector, from left to right. Returns how
 * many, TREE_SLOTS at most. */
int tree_subtrees(range part, uint64_t length, tree_node *subtrees);

/* Tells how to join subtrees with a stack of values. The caller pushes the subtrees of all parts
 * from left to right, and keeps the values itself; this tracks only how many there are. */
typedef struct {
    uint64_t length;
    int depth;
} tree_stack;

/* Returns how many times the two top values are joined after this push. */
int tree_push(tree_stack *stack, tree_node node);

#endif
