#include <stdio.h>

#include "common/json.h"
#include "info/print.h"
#include "info/warnings.h"

enum { FORMAT_VERSION = 1 };

static void print_string(const char *before, const char *text)
{
    printf("%s", before);
    json_write_string(stdout, text);
}

static void print_device(const job_report *job, const skl_placement_entry *entry)
{
    print_string("\n    {\"node\": ", report_node(job, entry));
    printf(", \"rank\": %d", entry->rank);
    print_string(", \"cpus\": ", entry->cpus);
    printf(", \"index\": %d", entry->index);
    print_string(", \"type\": ", entry->type);
    print_string(", \"name\": ", entry->name);
    if (*entry->pci_address)
        print_string(", \"pci_address\": ", entry->pci_address);
    else
        printf(", \"pci_address\": null");
    if (entry->numa_node >= 0)
        printf(", \"numa_node\": %d", entry->numa_node);
    else
        printf(", \"numa_node\": null");
    printf(", \"drivers\": %d, \"far\": %s}", entry->drivers, entry->far ? "true" : "false");
}

static void print_links(const link_list *links)
{
    for (const link_run *run = links->runs; run != links->runs + links->count; run++) {
        printf("%s\n    {\"device\": %d, \"first_other\": %d, \"last_other\": %d",
               run == links->runs ? "" : ",", run->device, run->first_other, run->last_other);
        print_string(", \"transport\": ", run->transport);
        print_string(", \"reason\": ", run->reason);
        putchar('}');
    }
}

static void print_warning(const warning *found)
{
    print_string(found->index == 0 ? "\n    {\"kind\": " : ",\n    {\"kind\": ", found->kind);
    print_string(", \"node\": ", found->node);
    print_string(", \"message\": ", found->message);
    putchar('}');
}

bool print_json(const job_report *job, const skl_context *context)
{
    printf("{\n  \"version\": %d,\n", FORMAT_VERSION);
    print_string("  \"release\": ", skl_version());
    printf(",\n  \"devices\": [");
    for (int e = 0, printed = 0; e < job->entry_count; e++)
        if (job->entries[e].driven) {
            printf("%s", printed++ > 0 ? "," : "");
            print_device(job, &job->entries[e]);
        }

    printf("\n  ],\n  \"transports\": [");
    print_links(&job->links);

    printf("\n  ],\n  \"warnings\": [");
    warnings_visit(job, print_warning);

    printf("\n  ],\n  \"options\": {");
    const char *name, *value;
    for (int index = 0; context && (name = skl_option_name(index)); index++) {
        if (!report_option(context, name, &value))
            return false;
        print_string(index == 0 ? "\n    " : ",\n    ", name);
        print_string(": ", value);
    }
    printf("\n  }\n}\n");
    return true;
}
