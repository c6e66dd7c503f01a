/* Starts a program as mpirun does under CUDA's loader, which has split OCL_ICD_FILENAMES in place.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *rest = getenv("OCL_ICD_FILENAMES");
    while (rest)
        (void)strsep(&rest, ":");
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0)
        _exit(execvp(argv[1], argv + 1));
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
}
