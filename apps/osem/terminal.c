#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How far up the process tree the launcher is looked for. */
enum { MAX_GENERATIONS = 8 };

/* The name of a process and its parent's id, from Linux's "pid (name) state parent". */
static bool describe_process(long process, char name[32], long *parent)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/%ld/stat", process);
    FILE *file = fopen(text, "r");
    if (!file)
        return false;
    bool read = fgets(text, sizeof text, file) != NULL;
    (void)fclose(file);
    const char *open = read ? strchr(text, '(') : NULL;
    const char *close = read ? strrchr(text, ')') : NULL;
    if (!open || !close || strlen(close) < sizeof ") S")
        return false;
    (void)snprintf(name, 32, "%.*s", (int)(close - open - 1), open + 1);
    *parent = strtol(close + strlen(") S"), NULL, 10);
    return true;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool writes_to_terminal(long process)
{
    char link[64];
    char target[64] = "";
    (void)snprintf(link, sizeof link, "/proc/%ld/fd/1", process);
    return readlink(link, target, sizeof target - 1) > 0 &&
           (starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty"));
}

/* A rank's own output says nothing: Open MPI makes it a terminal and MPICH a pipe, wherever the
 * launcher's goes. Under a daemon the launcher is on another node, and plain lines are safe. */
bool user_has_terminal(void)
{
    long process = getppid();
    long parent = 0;
    char name[32];
    for (int generation = 0; generation < MAX_GENERATIONS; generation++, process = parent) {
        if (!describe_process(process, name, &parent))
            break;
        if (starts_with(name, "mpirun") || starts_with(name, "mpiexec") ||
            starts_with(name, "orterun") || starts_with(name, "prterun"))
            return writes_to_terminal(process);
        if (starts_with(name, "orted") || starts_with(name, "prte"))
            return false;
    }
    return isatty(STDOUT_FILENO);
}
