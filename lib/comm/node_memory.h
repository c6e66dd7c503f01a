/* Memory that the ranks of a node share: each writes its own share, and reads the others'. */
#ifndef COMM_NODE_MEMORY_H
#define COMM_NODE_MEMORY_H

#include "comm/comm.h"

typedef struct {
    MPI_Comm mpi;
    int size, own;
    int *members; /* the node's ranks, as the group numbers them, ascending */
    char *data;
    size_t share; /* bytes for each member */
} node_memory;

/* Collective over the group. All ranks of a node get the same answer: false if a rank is alone
 * there, or if the memory cannot be had, which is no error. */
bool node_memory_open(comm *group, size_t share, node_memory *opened);

/* Accepts a zeroed one. */
void node_memory_close(node_memory *shared);

/* Collective over the node. What any member wrote before it, all can read after it. */
void node_memory_meet(comm *group, const node_memory *shared);

#endif
