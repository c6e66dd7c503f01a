/* What the runner needs of the state that tests share. */
#ifndef SUPPORT_STATE_H
#define SUPPORT_STATE_H

#include <stdbool.h>

/* Collective: make and remove the folder of test_path. */
void state_open(void);
void state_close(void);

/* Returns the reason if the test skipped itself. After a failure the ranks may be out of step, so
 * the context is left behind with its objects and the next test gets a new one. */
const char *state_end_test(bool failed);

void die(const char *what) __attribute__((noreturn));

#endif
