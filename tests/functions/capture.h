/* What this process writes to standard error between two calls. */
#ifndef FUNCTIONS_CAPTURE_H
#define FUNCTIONS_CAPTURE_H

void capture_start(void);
const char *capture_end(void);

#endif
