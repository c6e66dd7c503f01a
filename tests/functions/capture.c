#include "capture.h"

#include <stdio.h>
#include <unistd.h>

#include "support/harness.h"

enum { MAX_CAPTURED = 8192 };

static FILE *captured;
static int saved;

void capture_start(void)
{
    captured = tmpfile();
    saved = dup(STDERR_FILENO);
    ck_assert(captured && saved >= 0 && dup2(fileno(captured), STDERR_FILENO) >= 0);
}

const char *capture_end(void)
{
    char *written = test_allocate(MAX_CAPTURED + 1, 1);
    ck_assert(fflush(stderr) == 0 && dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0);
    ck_assert(pread(fileno(captured), written, MAX_CAPTURED, 0) >= 0 && fclose(captured) == 0);
    return written;
}
