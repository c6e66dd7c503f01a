#include "placement/warnings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/collective.h"

/* The first GPU that the rank drives whose name is not `other_than`, or "". */
static const char *gpu_name(const rank_state *own, const char *other_than)
{
    for (const visible_device *seen = own->row; seen < own->row + own->count; seen++)
        if (seen->driven && seen->device.kind == DEVICE_GPU &&
            strcmp(seen->device.name, other_than) != 0)
            return seen->device.name;
    return "";
}

/* Under any other device_type, the user has asked for what the rank got. */
static bool fell_to_cpu(const rank_state *own)
{
    return options_is(own->settings, OPTION_DEVICE_TYPE, "auto") &&
           own->row[0].device.kind == DEVICE_CPU;
}

void warnings_find_missing_gpu(const rank_state *own, char cause[CAUSE_CAPACITY])
{
    *cause = '\0';
    if (!fell_to_cpu(own))
        return;
    discovery_explain(true, cause);
    device_candidate *gpus = NULL;
    int count = 0;
    if (!*cause && own->machine && machine_list_gpus(own->machine, &gpus, &count) == SKL_OK &&
        count > 0)
        (void)snprintf(cause, CAUSE_CAPACITY,
                       "the topology shows %s, but no OpenCL driver offers it. Install the "
                       "vendor's",
                       gpus[0].name);
    free(gpus);
}

typedef struct {
    int rank; /* -1 if no rank has a text */
    char text[CAUSE_CAPACITY];
} first_text;

/* Collective. The text of the lowest rank whose own is not empty. */
static skl_status find_first(comm *group, const char *own, first_text *found)
{
    uint64_t ranks_from_end = *own ? (uint64_t)(group->size - group->rank) : 0;
    RETURN_IF_ERROR(comm_agree_max(group, SKL_OK, &ranks_from_end, 1));
    found->rank = ranks_from_end > 0 ? group->size - (int)ranks_from_end : -1;
    (void)snprintf(found->text, sizeof found->text, "%s", own);
    if (found->rank >= 0)
        comm_broadcast(group, found->rank, found->text, sizeof found->text);
    return SKL_OK;
}

static void add_line(const comm *group, const char *line, char *lines)
{
    size_t length = strlen(lines);
    (void)snprintf(lines + length, WARNINGS_CAPACITY - length, "%s%s", length ? "\n" : "", line);
    if (group->rank == 0)
        monitor_warn(group->monitor, "%s", line);
}

skl_status warnings_gather(comm *group, const rank_state *own, const char *missing_gpu,
                           char lines[WARNINGS_CAPACITY])
{
    first_text model, other_model, cause;
    RETURN_IF_ERROR(find_first(group, gpu_name(own, ""), &model));
    bool wants_all = options_is(own->settings, OPTION_DEVICE_TYPE, "all");
    RETURN_IF_ERROR(find_first(group, wants_all ? "" : gpu_name(own, model.text), &other_model));
    if (!*missing_gpu && model.rank >= 0 && fell_to_cpu(own))
        missing_gpu = "its node shows no GPU, and the ranks that have one will wait for it";
    RETURN_IF_ERROR(find_first(group, missing_gpu, &cause));

    char line[WARNINGS_CAPACITY / 2];
    *lines = '\0';
    if (cause.rank >= 0) {
        (void)snprintf(line, sizeof line,
                       "rank %d runs on the CPU, which is far slower than a GPU: %s. If that is "
                       "meant, set device_type (SKL_DEVICE_TYPE) to %s",
                       cause.rank, cause.text, model.rank >= 0 ? "all" : "cpu");
        add_line(group, line, lines);
    }
    if (other_model.rank >= 0) {
        (void)snprintf(
            line, sizeof line,
            "the job mixes GPU models, %.*s and %.*s. They get equal shares of the work, "
            "so the slower sets the pace; choose with the option devices (SKL_DEVICES)",
            DEVICE_TEXT, model.text, DEVICE_TEXT, other_model.text);
        add_line(group, line, lines);
    }
    return SKL_OK;
}
