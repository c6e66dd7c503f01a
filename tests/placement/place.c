/* Runs the real, collective placement on devices that are made up.
 *
 *     place OPTIONS RANK...
 *
 * Each RANK is NODE/CPU/DEVICE,DEVICE...: a number for its node, the CPU that its launcher binds it
 * to or -, and what it sees. A DEVICE is cpu, gpu (of unknown identity) or a PCI address, and may
 * end in #UUID and then @PLATFORM, a letter each. NODE may be - for the real one. MPI counts as
 * started by the library unless PROGRAM_STARTED_MPI is set.
 *
 * It prints, for each rank, the places in its list of the devices it got, with "s" if shared and
 * "f" if far, and the CPUs it ends up on if the option topology is given. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "placement/placement.h"

enum { MAX_DEVICES = 16, LINE = 256 };

static const char *node;

int MPI_Comm_split_type(MPI_Comm parent, int type, int key, MPI_Info info, MPI_Comm *split)
{
    return *node == '-' ? PMPI_Comm_split_type(parent, type, key, info, split)
                        : PMPI_Comm_split(parent, *node, key, split);
}

static device_candidate make_up(const char *text)
{
    static char platforms[128];
    device_candidate device = {.kind = strncmp(text, "cpu", 3) == 0 ? DEVICE_CPU : DEVICE_GPU};
    const char *uuid = strchr(text, '#'), *platform = strchr(text, '@');
    if ((device.has_uuid = uuid != NULL))
        device.uuid[0] = (unsigned char)uuid[1];
    if (platform)
        device.platform[0] = platform[1];
    device.platform_id = (cl_platform_id)&platforms[(int)device.platform[0]];
    if ((device.has_pci = strchr(text, ':') != NULL)) {
        char *end;
        device.pci.domain = (unsigned)strtoul(text, &end, 16);
        device.pci.bus = (unsigned)strtoul(end + 1, NULL, 16);
    }
    return device;
}

static void bind_as_launcher(const char *cpu)
{
    if (*cpu == '-')
        return;
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(strtoul(cpu, NULL, 10), &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        abort();
}

static void describe(const placement *placed, bool with_cpus, text *line)
{
    int count, device = 0;
    const skl_placement_entry *entries = placement_entries(placed, &count);
    for (const skl_placement_entry *entry = entries; entry < entries + count; entry++)
        if (entry->driven) {
            text_format(line, "%s%d%s%s", device > 0 ? "," : "",
                        placement_candidate(placed, device), entry->drivers > 1 ? "s" : "",
                        entry->far ? "f" : "");
            device++;
        }
    if (device != placement_device_count(placed))
        abort();

    cpu_set_t set;
    if (with_cpus && sched_getaffinity(0, sizeof set, &set) == 0)
        text_format(line, "/%s%s", CPU_ISSET(0, &set) ? "0" : "", CPU_ISSET(1, &set) ? "1" : "");
}

static void print_in_order(const comm *group, const char *own)
{
    char line[LINE], lines[MAX_DEVICES][LINE];
    (void)snprintf(line, sizeof line, "%s", own);
    MPI_REQUIRE(MPI_Gather, line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0, group->mpi);
    for (int rank = 0; group->rank == 0 && rank < group->size; rank++)
        printf("%s%s", lines[rank], rank + 1 < group->size ? " " : "\n");
}

int main(int argc, char **argv)
{
    bool ours;
    monitor watched = {0};
    comm group;
    options settings;
    if (comm_start_mpi(&ours) != SKL_OK || comm_open(MPI_COMM_WORLD, &watched, &group) != SKL_OK ||
        argc != group.size + 2 || options_parse(argv[1], &settings) != SKL_OK)
        abort();

    char *rank = argv[2 + group.rank];
    node = strsep(&rank, "/");
    bind_as_launcher(strsep(&rank, "/"));
    device_candidate candidates[MAX_DEVICES];
    int count = 0;
    while (rank && *rank)
        candidates[count++] = make_up(strsep(&rank, ","));

    placement *placed = NULL;
    text line = {0};
    skl_status status = placement_create(&group, &settings, candidates, count,
                                         !getenv("PROGRAM_STARTED_MPI"), &placed);
    if (status == SKL_OK)
        describe(placed, *options_get(&settings, OPTION_TOPOLOGY), &line);
    else
        text_format(&line, "error%d", (int)status);
    print_in_order(&group, text_string(&line));
    if (status != SKL_OK && group.rank == 0)
        (void)fprintf(stderr, "%s\n", message_buffer());

    text_free(&line);
    placement_destroy(placed);
    options_free(&settings);
    comm_close(&group);
    return 0;
}
