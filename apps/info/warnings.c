#include "info/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    warning next;
    void (*visit)(const warning *found);
} warning_sink;

__attribute__((format(printf, 3, 4))) static void warn(warning_sink *to, const char *kind,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(to->next.message, sizeof to->next.message, format, arguments);
    va_end(arguments);
    to->next.kind = kind;
    to->visit(&to->next);
    to->next.index++;
}

static bool was_seen_on_its_node(const job_report *job, const skl_placement_entry *entry)
{
    for (const skl_placement_entry *earlier = entry; earlier-- > job->entries;) {
        if (strcmp(report_node(job, earlier), report_node(job, entry)) != 0)
            break;
        if (earlier->identity == entry->identity)
            return true;
    }
    return false;
}

static void warn_of_entry(const job_report *job, const skl_placement_entry *entry, warning_sink *to)
{
    char device[sizeof entry->name + sizeof entry->pci_address + 4];
    (void)snprintf(device, sizeof device, "%s%s%s", entry->name, *entry->pci_address ? " at " : "",
                   entry->pci_address);
    to->next.node = report_node(job, entry);
    if (entry->identity >= 0 && !was_seen_on_its_node(job, entry)) {
        if (entry->drivers == 0)
            warn(to, "idle", "%s is idle: no rank drives it", device);
        if (entry->drivers > 1)
            warn(to, "shared", "%s is shared by %d ranks", device, entry->drivers);
    }
    if (entry->driven && entry->far)
        warn(to, "far", "%s is far from rank %d, which runs on CPUs %s", device, entry->rank,
             entry->cpus);
}

/* Reports the first driven GPU that is of another model than the first. */
static void warn_of_mixed_models(const job_report *job, warning_sink *to)
{
    const char *model = NULL;
    for (const skl_placement_entry *entry = job->entries; entry < job->entries + job->entry_count;
         entry++) {
        if (!entry->driven || strcmp(entry->type, "gpu") != 0)
            continue;
        model = model ? model : entry->name;
        if (strcmp(entry->name, model) != 0) {
            to->next.node = report_node(job, entry);
            warn(to, "mixed", "%s and %s get equal shares of the work", model, entry->name);
            return;
        }
    }
}

static bool was_noted_on_its_node(const job_report *job, const rank_report *rank)
{
    for (const rank_report *earlier = rank; earlier-- > job->ranks;)
        if (strcmp(earlier->node, rank->node) == 0 &&
            strcmp(earlier->driver_note, rank->driver_note) == 0)
            return true;
    return false;
}

void warnings_visit(const job_report *job, void (*visit)(const warning *found))
{
    warning_sink to = {.visit = visit};
    for (int e = 0; e < job->entry_count; e++)
        warn_of_entry(job, &job->entries[e], &to);
    warn_of_mixed_models(job, &to);
    for (int r = 0; r < job->rank_count; r++) {
        const rank_report *rank = &job->ranks[r];
        to.next.node = rank->node;
        if (*rank->driver_note && !was_noted_on_its_node(job, rank))
            warn(&to, "driver", "%s", rank->driver_note);
    }
}
