/* Whether the user is watching a terminal, also when an MPI launcher forwards the output. */
#ifndef OSEM_TERMINAL_H
#define OSEM_TERMINAL_H

#include <stdbool.h>

bool user_has_terminal(void);

#endif
