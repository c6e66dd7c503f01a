/* Passes file descriptors between the ranks of a node, over Unix sockets.
 *
 * A descriptor opens a device's memory, so only ranks of the job may get one. Each rank listens
 * under a random name that it tells the others through MPI. A sender checks that the listener is
 * that rank's process, and a receiver checks the same of the sender. The names are abstract ones,
 * so nothing is left behind when a job is killed. */
#ifndef COMM_DESCRIPTORS_H
#define COMM_DESCRIPTORS_H

#include "comm/messages.h"

/* Collective over the node, with 0 < step < its size. Each rank gives copies of its descriptors to
 * the rank `step` places after it, and gets those of the rank as far before it. -1 stands for no
 * descriptor. A failure is this rank's alone, and may leave some of `received` at -1. The caller
 * closes those that it has received. */
skl_status descriptors_shift(comm *node, int step, const int *sent, int sent_count, int *received,
                             int received_count);

#endif
