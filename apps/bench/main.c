/* skelter-bench: the command line, and which cases run at which sizes. */
#include "report.h"
#include "runner.h"

#include "common/command_line.h"
#include "common/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char program[] = "skelter-bench";
static const char peer_names[] = "thrust,cub,cusparse,cuda,boost,opencl,mpi,parallelproj,none";

static const bench_case scaling_cases[] = {
    {"scaling-osem", "a pass of osem-joseph on 1, 2, 4... devices", 10000000, ON_DOUBLING_DEVICES,
     bench_run_osem_pass},
    {"scaling-stencil", "the stencil, likewise", 1 << 27, ON_DOUBLING_DEVICES, bench_run_stencil},
    {"scaling-merge", "bins: a histogram of 64 samples a bin, merged onto every device, likewise",
     150UL * 150 * 280, ON_DOUBLING_DEVICES, bench_run_histogram},
    {0},
};

static const bench_case *const lists[] = {
    bench_array_cases,      bench_grid_cases,     bench_sparse_cases,
    bench_mandelbrot_cases, bench_overhead_cases, bench_transfer_cases,
    bench_merge_cases,      bench_pet_cases,      scaling_cases,
};

/* NULL past the last. */
static const bench_case *case_at(size_t place)
{
    for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++)
        for (const bench_case *entry = lists[list]; entry->name; entry++)
            if (place-- == 0)
                return entry;
    return NULL;
}

static size_t word_length(const char *word)
{
    return strcspn(word, ",");
}

static const char *next_word(const char *word)
{
    const char *comma = strchr(word, ',');
    return comma ? comma + 1 : NULL;
}

/* "scan" also names "scan-uint". */
static bool names_case(const char *word, const bench_case *entry)
{
    size_t length = word_length(word);
    return list_contains("all", word, length) ||
           (strncmp(word, entry->name, length) == 0 &&
            (entry->name[length] == '\0' || entry->name[length] == '-'));
}

/* 0 if the word is no size. */
static uint64_t parse_size(const char *word, uint64_t usual)
{
    const char *number = strncmp(word, "2^", 2) == 0 ? word + 2 : word;
    char *end = NULL;
    double size = strtod(number, &end);
    if (end == number)
        return 0;
    if (number != word) {
        size = exp2(size);
    } else if (*end == 'x') {
        size = ceil(size * (double)usual);
        end++;
    }
    bool whole = size >= 1 && size <= 0x1p48 && size == floor(size);
    return whole && end == word + word_length(word) ? (uint64_t)size : 0;
}

static void check_case(const char *word, const char *sizes)
{
    bool known = false;
    for (size_t place = 0; case_at(place); place++) {
        if (!names_case(word, case_at(place)))
            continue;
        known = true;
        for (const char *size = sizes; size; size = next_word(size))
            if (parse_size(size, case_at(place)->usual_size) == 0)
                command_line_refuse(program, "--size: \"%.*s\" is not a size from 1 to 2^48",
                                    (int)word_length(size), size);
    }
    if (!known)
        command_line_refuse(program, "unknown case \"%.*s\"; --list shows them",
                            (int)word_length(word), word);
}

static void check_words(const char *cases, const char *sizes, const char *peers)
{
    for (const char *word = cases; word; word = next_word(word))
        check_case(word, sizes);
    for (const char *word = peers; word; word = next_word(word))
        if (!list_contains(peer_names, word, word_length(word)))
            command_line_refuse(program, "--peers: \"%.*s\" is not one of %s",
                                (int)word_length(word), word, peer_names);
}

static bool run_sizes(const runner_settings *settings, const bench_case *entry, const char *sizes)
{
    bool ok = true;
    for (const char *size = sizes; ok && size; size = next_word(size))
        ok = runner_run(settings, entry, parse_size(size, entry->usual_size));
    return ok;
}

static bool run_cases(const runner_settings *settings, const char *cases, const char *sizes)
{
    bool ok = true;
    for (const char *word = cases; word; word = next_word(word))
        for (size_t place = 0; ok && case_at(place); place++)
            if (names_case(word, case_at(place)))
                ok = run_sizes(settings, case_at(place), sizes);
    return ok;
}

static void print_cases(void)
{
    for (size_t place = 0; job_rank() == 0 && case_at(place); place++)
        printf("%-18s %10" PRIu64 "  %s\n", case_at(place)->name, case_at(place)->usual_size,
               case_at(place)->summary);
}

int main(int argc, char **argv)
{
    const char *cases = "all", *sizes = "1x", *json_path = NULL;
    runner_settings settings = {.seconds = 0.3};
    bool list = false;
    const command_option options[] = {
        {"CASES", .text = &cases,
         .help = "names with commas between them; scan stands for every scan-*. Default: all"},
        {"--list", .flag = &list, .help = "print each case with its usual size"},
        {"--size", "SIZES", .text = &sizes,
         .help = "with commas between them: a number, a power such as 2^20, or a multiple of each "
                 "case's usual size such as 10x. Default: 1x"},
        {"--peers", "NAMES", .text = &settings.peers,
         .help =
             "none, or some of thrust, cub, cusparse, cuda, boost, opencl, mpi and parallelproj. "
             "Default: all that were built and suit the device, but boost on no GPU"},
        {"--parallelproj", "PATH", .text = &settings.parallelproj,
         .help = "the shared library of the PET cases' peer"},
        {"--seconds", "S", .real = &settings.seconds, .min = 0, .max = 3600,
         .help = "start no new round of a row after this long; a row has 3 to 101. Default: 0.3"},
        {"--json", "FILE", .text = &json_path,
         .help = "also write the results as JSON; with -, print it in place of the table"},
        {0},
    };
    const command_line command = {
        program, "[CASES] [OPTION]...",
        "Checks each case's result, then times Skelter and its peers in turns, on one clock.",
        options,
        "Times are medians; spread is the distance between the quartiles. Copy is\n"
        "Skelter's share of the device's copy bandwidth, device and host are a rank's\n"
        "peak memory in MiB, and ratio is Skelter's time over the peer's."};
    command_line_parse(&command, argc, argv);
    check_words(cases, sizes, settings.peers);
    if (list) {
        print_cases();
        return job_finish(program, true, EXIT_FAILURE);
    }

    /* Skelter binds ranks to their devices only if it is the one to start MPI. */
    skl_context *context = NULL;
    bool ok = skelter_ok(skl_init(MPI_COMM_WORLD, "errors=return", &context));
    if (ok) {
        ok = all_ok(report_open(json_path) && report_device(context));
        ok = skelter_ok(skl_finalize(context)) && ok;
    }
    ok = ok && run_cases(&settings, cases, sizes);
    ok = report_close() && ok;
    if (ok && report_failure_count() > 0)
        ok = FAIL("%d failed", report_failure_count());
    return job_finish(program, ok, EXIT_FAILURE);
}
