#include "device/loader.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usual_folder[] = "/etc/OpenCL/vendors";

static const char *nonempty_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *loader_folder_variable(void)
{
    return nonempty_variable("OCL_ICD_VENDORS")      ? "OCL_ICD_VENDORS"
           : nonempty_variable("OPENCL_VENDOR_PATH") ? "OPENCL_VENDOR_PATH"
                                                     : NULL;
}

const char *loader_folder(void)
{
    const char *variable = loader_folder_variable(), *folder = variable ? getenv(variable) : NULL;
    return folder ? folder : usual_folder;
}

/* With OCL_ICD_FILENAMES set, the folder does not count as a choice of drivers: that variable adds
 * others, and may have been cut short. */
bool loader_has_custom_folder(void)
{
    char folder[PATH_MAX];
    return loader_folder_variable() && !nonempty_variable("OCL_ICD_FILENAMES") &&
           !(realpath(loader_folder(), folder) && strcmp(folder, usual_folder) == 0);
}

/* ---- OCL_ICD_FILENAMES ------------------------------------------------------------------ */

/* CUDA's OpenCL loader splits the variable where it stands, by writing a zero over each colon.
 * mpirun calls that loader through hwloc, so the ranks inherit the first name alone. The others are
 * still in the launcher's memory, which /proc shows: there they follow the variable as entries
 * without an equals sign, which no real entry lacks. */

/* Room for wrapper scripts between the launcher and the program. */
enum { MAX_GENERATIONS = 6 };

static const char prefix[] = "OCL_ICD_FILENAMES=";

static FILE *open_process_file(long process, const char *name)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    return fopen(path, "re");
}

/* From the line "pid (name) state parent ...", or 0. */
static long parent_of(long process)
{
    char line[256];
    FILE *file = open_process_file(process, "stat");
    if (!file)
        return 0;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    (void)fclose(file);
    const size_t skipped = strlen(") S");
    return name_end && strlen(name_end) > skipped ? strtol(name_end + skipped, NULL, 10) : 0;
}

/* Appends the names that were cut off in that process. Returns whether to ask its parent, which is
 * so if it has the same list and merely inherited it. */
static bool recover_from(long process, char *names)
{
    FILE *file = open_process_file(process, "environ");
    if (!file)
        return false;
    char *entry = NULL;
    size_t capacity = 0, inherited = strlen(names), length = inherited;
    bool same = false;
    while (!same && getdelim(&entry, &capacity, '\0', file) > 0)
        same = strncmp(entry, prefix, strlen(prefix)) == 0 &&
               strcmp(entry + strlen(prefix), names) == 0;
    while (same && getdelim(&entry, &capacity, '\0', file) > 0 && !strchr(entry, '=') &&
           length + 1 + strlen(entry) < ICD_FILENAMES_CAPACITY)
        length += (size_t)snprintf(names + length, ICD_FILENAMES_CAPACITY - length, ":%s", entry);
    free(entry);
    (void)fclose(file);
    return same && length == inherited;
}

void loader_filenames(char names[ICD_FILENAMES_CAPACITY])
{
    const char *value = getenv("OCL_ICD_FILENAMES");
    (void)snprintf(names, ICD_FILENAMES_CAPACITY, "%s", value ? value : "");
    if (!*names || strchr(names, ':'))
        return;
    long process = getpid();
    for (int generation = 0; generation < MAX_GENERATIONS && recover_from(process, names);
         generation++)
        process = parent_of(process);
}
