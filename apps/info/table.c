#include <stdio.h>
#include <string.h>

#include "info/print.h"
#include "info/warnings.h"

static int wider(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_devices(const job_report *job)
{
    int node_width = wider(0, "node"), cpus_width = wider(0, "cpus");
    for (int e = 0; e < job->entry_count; e++) {
        node_width = wider(node_width, report_node(job, &job->entries[e]));
        cpus_width = wider(cpus_width, job->entries[e].cpus);
    }

    printf("%-*s  rank  %-*s  index  type   pci address   numa  device\n", node_width, "node",
           cpus_width, "cpus");
    for (int e = 0; e < job->entry_count; e++) {
        const skl_placement_entry *entry = &job->entries[e];
        if (!entry->driven)
            continue;
        char numa_node[12] = "-";
        if (entry->numa_node >= 0)
            (void)snprintf(numa_node, sizeof numa_node, "%d", entry->numa_node);
        printf("%-*s  %4d  %-*s  %5d  %-5s  %-12s  %4s  %s\n", node_width, report_node(job, entry),
               entry->rank, cpus_width, entry->cpus, entry->index, entry->type,
               *entry->pci_address ? entry->pci_address : "-", numa_node, entry->name);
    }
}

static void print_links(const link_list *links)
{
    printf("\ntransports, between devices that are numbered in rank order:\n");
    for (const link_run *run = links->runs; run != links->runs + links->count; run++) {
        printf("%d and %d", run->device, run->first_other);
        if (run->last_other > run->first_other)
            printf("-%d", run->last_other);
        printf(*run->reason ? ": %s (%s)\n" : ": %s\n", run->transport, run->reason);
    }
}

static void print_warning(const warning *found)
{
    printf("%swarning: %s: %s\n", found->index == 0 ? "\n" : "", found->node, found->message);
}

static bool print_options(const skl_context *context)
{
    printf("\n%-16s  %-8s  meaning\n", "option", "value");
    const char *name, *value;
    for (int index = 0; (name = skl_option_name(index)); index++) {
        if (!report_option(context, name, &value))
            return false;
        printf("%-16s  %-8s  %s\n", name, *value ? value : "-", skl_option_help(name));
    }
    return true;
}

bool print_table(const job_report *job, const skl_context *context)
{
    if (job->entry_count > 0)
        print_devices(job);
    if (job->links.count > 0)
        print_links(&job->links);
    warnings_visit(job, print_warning);
    return !context || print_options(context);
}
