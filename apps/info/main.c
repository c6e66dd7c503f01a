/* skelter-info: which rank drives which device, in this job or on a machine that is described. */
#include <stdio.h>
#include <stdlib.h>

#include "common/command_line.h"
#include "common/job.h"
#include "info/print.h"

static const char program[] = "skelter-info";

typedef bool printer(const job_report *job, const skl_context *context);

static bool show_plan(const char *topology, int ranks, const char *cpus, printer *print)
{
    job_report job = {0};
    bool ok = job_rank() != 0 || (report_plan(topology, ranks, cpus, &job) && print(&job, NULL));
    report_free(&job);
    return ok;
}

/* A job without devices still gets its report, which then says why there are none. */
static bool show_job(printer *print)
{
    skl_context *context = NULL;
    skl_status started = skl_init(MPI_COMM_WORLD, "errors=return", &context);
    if (!skelter_ok(started) && started != SKL_ERR_NO_DEVICE)
        return false;

    job_report job = {0};
    bool ok = report_gather(context, &job) && (job_rank() != 0 || print(&job, context));
    report_free(&job);
    return context && skelter_ok(skl_finalize(context)) && ok;
}

int main(int argc, char **argv)
{
    bool json = false, ranks_given = false;
    const char *topology = NULL, *cpus = NULL;
    uint64_t ranks = 1;
    const command_option options[] = {
        {"--json", .help = "print JSON in place of tables", .flag = &json},
        {"--plan", "FILE", "show what would be chosen on the machine in this hwloc XML file",
         .text = &topology},
        {"--ranks", "N", "the plan's ranks on that machine (default 1)", .integer = &ranks,
         .min = 1, .max = 1024, .given = &ranks_given},
        {"--cpus", "LIST:...",
         "the CPUs that the launcher binds the plan's ranks to, in turn, such as 0-5:6-11 "
         "(default: unbound)",
         .text = &cpus},
        {0}};
    command_line_parse(
        &(command_line){program, "[--json] [--plan FILE [--ranks N] [--cpus LIST:...]]",
                        "Show which rank drives which device, and how data moves between them. "
                        "Start it as you would start your "
                        "program. It warns of devices that are shared, idle or far from their "
                        "rank, says why a GPU is missing, and lists the options that the first "
                        "rank has from SKL_ variables.",
                        options, NULL},
        argc, argv);
    if (!topology && (ranks_given || cpus))
        command_line_refuse(program, "%s needs --plan", cpus ? "--cpus" : "--ranks");

    printer *print = json ? print_json : print_table;
    bool ok = topology ? show_plan(topology, (int)ranks, cpus, print) : show_job(print);
    return job_finish(program, ok, EXIT_FAILURE);
}
