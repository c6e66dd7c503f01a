/* Prints the bytes sent and the peak memory of the busiest rank, for each operation that
 * communicates. Each device holds the same share whatever the number of ranks, and a merged vector
 * is one share long, so figures that stay level mean that the library scales.
 *
 *     mpirun -n RANKS traffic [MIB_PER_SHARE [OPERATION]]
 *
 * The columns are in shares. Host memory is the growth of the resident set, in which a CPU device's
 * buffers count too. Errors end the job, as they do by default. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skelter.h"

enum { ROW = 256, SHARE_FOR_WARMING_UP = 64 * ROW };

typedef struct {
    skl_context *context;
    skl_function *add, *noise, *early, *identity, *blur;
    skl_vector *x, *out;
    uint64_t share, length;
} scene;

static skl_vector *random_vector(const scene *on, uint64_t length)
{
    skl_vector *index, *x;
    skl_index_view(on->context, length, &index);
    skl_vector_create(on->context, "uint", length, &x);
    skl_map(on->noise, index, NULL, x);
    return x;
}

static void prepare_blocks(scene *on)
{
    on->x = random_vector(on, on->length);
    on->out = random_vector(on, on->length);
}

static void prepare_copies(scene *on)
{
    on->x = random_vector(on, on->share);
    skl_vector_accumulate(on->x, on->add);
    skl_function *touch;
    skl_function_create(on->context, "__kernel void touch(__global uint *copy) { *copy = 1; }",
                        &touch);
    skl_launch_range(touch, 1, &(size_t){1}, &(size_t){1}, SKL_ARGS(skl_whole(on->x)));
}

/* The lower half of the devices hold two shares each, and the others none. */
static void prepare_lopsided(scene *on)
{
    skl_vector *index, *noise;
    skl_index_view(on->context, 2 * on->length, &index);
    skl_map_view(on->noise, index, NULL, &noise);
    skl_filter(on->early, noise, SKL_ARGS(skl_each(index), skl_uint(on->length)), &on->x);
}

static void merge(scene *on)
{
    skl_vector_distribute(on->x, SKL_COPY);
}

static void redistribute(scene *on)
{
    skl_vector_balance(on->x);
}

static void scan(scene *on)
{
    skl_scan(on->add, on->x, NULL, on->out);
}

static void stencil(scene *on)
{
    const skl_axis axes[] = {{ROW, 1, SKL_CLAMP}, {on->length / ROW, 1, SKL_PERIODIC}};
    skl_stencil(on->blur, on->x, 2, axes, NULL, NULL, on->out);
}

static void sort(scene *on)
{
    skl_sort(on->identity, on->x, NULL, on->out);
}

static void sort_equal_keys(scene *on)
{
    skl_vector_fill(on->x, &(uint32_t){7}, sizeof(uint32_t));
    sort(on);
}

typedef struct {
    const char *name;
    void (*prepare)(scene *), (*run)(scene *);
} operation;

static const operation operations[] = {
    {"merge", prepare_copies, merge}, {"redistribute", prepare_lopsided, redistribute},
    {"scan", prepare_blocks, scan},   {"stencil", prepare_blocks, stencil},
    {"sort", prepare_blocks, sort},   {"sort-equal", prepare_blocks, sort_equal_keys},
};

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

/* VmHWM is the largest resident set since the last restart_peak. */
static uint64_t resident_bytes(const char *field)
{
    char line[256];
    uint64_t kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    require(status != NULL, "/proc/self/status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoull(line + strlen(field), NULL, 10);
    require(fclose(status) == 0 && kib > 0, field);
    return 1024 * kib;
}

static void restart_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    require(control && fputs("5", control) >= 0 && fclose(control) == 0, "/proc/self/clear_refs");
}

static void prepare(scene *on, const operation *measured, uint64_t share)
{
    on->share = share;
    on->length = share * (uint64_t)skl_device_count(on->context);
    measured->prepare(on);
    skl_wait(on->context);
}

static void measure(const operation *measured, uint64_t share)
{
    scene on = {0};
    skl_init(MPI_COMM_WORLD, NULL, &on.context);
    skl_context *context = on.context;
    skl_operator_create(context, "uint add(uint x, uint y) { return x + y; }", "0", &on.add);
    skl_function_create(context, "uint noise(ulong i) { return i * 2654435761u; }", &on.noise);
    skl_function_create(context, "int early(uint x, ulong i, ulong n) { return i < n; }",
                        &on.early);
    skl_function_create(context, "uint identity(uint x) { return x; }", &on.identity);
    skl_function_create(
        context, "uint blur(skl_window w) { return skl_at(w, 0, -1, 0) + skl_at(w, 1, 1, 0); }",
        &on.blur);

    /* The compiler's memory is not the operation's. */
    prepare(&on, measured, SHARE_FOR_WARMING_UP);
    measured->run(&on);
    skl_wait(context);
    restart_peak();
    uint64_t resident = resident_bytes("VmRSS:");

    enum { SENT, ON_DEVICES, ON_HOST, FIGURES };
    uint64_t figures[FIGURES], sent_before;
    prepare(&on, measured, share);
    skl_counter(context, "bytes_sent", &sent_before);
    measured->run(&on);
    skl_wait(context);
    skl_counter(context, "bytes_sent", &figures[SENT]);
    skl_counter(context, "peak_device_bytes", &figures[ON_DEVICES]);
    figures[SENT] -= sent_before;
    figures[ON_HOST] = resident_bytes("VmHWM:") - resident;
    MPI_Allreduce(MPI_IN_PLACE, figures, FIGURES, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);

    double bytes = (double)(share * sizeof(uint32_t));
    if (skl_rank(context) == 0)
        printf("%-12s %7d %10llu %6.3f %7.2f %7.2f\n", measured->name, skl_device_count(context),
               (unsigned long long)figures[SENT], (double)figures[SENT] / bytes,
               (double)figures[ON_DEVICES] / bytes, (double)figures[ON_HOST] / bytes);
    skl_finalize(context);
}

int main(int argc, char **argv)
{
    uint64_t mib = argc > 1 ? strtoull(argv[1], NULL, 10) : 16;
    if (argc > 3 || mib < 1 || mib > 1024) {
        (void)fprintf(stderr, "usage: traffic [MIB_PER_SHARE, from 1 to 1024 [OPERATION]]\n");
        return 2;
    }
    int rank;
    MPI_Init(&argc, &argv);

    /* Otherwise one operation would reuse the pages that the one before has freed. */
    require(mallopt(M_MMAP_THRESHOLD, 1 << 16) == 1, "mallopt");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("%-12s %7s %10s %6s %7s %7s\n", "operation", "devices", "bytes_sent", "sent",
               "device", "host");
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (argc < 3 || strcmp(argv[2], operations[i].name) == 0)
            measure(&operations[i], (mib << 20) / sizeof(uint32_t));
    MPI_Finalize();
    return 0;
}
