/* Runs into one of the process's limits under errors=return, and goes on working afterwards. The
 * argument is "address", "data", "file" or "queue". */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "skelter.h"

enum { MIB = 1 << 20, ALLOWANCE = 400 * MIB, MAX_VECTORS = 256 };

static skl_context *context;
static skl_function *add;

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static _Noreturn void fail(int line, const char *condition)
{
    printf("line %d: %s is false; last error: %s\n", line, condition, skl_error_message());
    exit(EXIT_FAILURE);
}

/* A figure from /proc/self/status, in bytes. */
static rlim_t usage(const char *key)
{
    char line[256];
    rlim_t kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoull(line + strlen(key), NULL, 10);
    REQUIRE(status && fclose(status) == 0 && kib > 0);
    return kib << 10;
}

static void limit(unsigned resource, rlim_t bytes)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){bytes, bytes}) == 0);
}

static skl_status make_ones(uint64_t length, skl_vector **x)
{
    *x = NULL;
    skl_status status = skl_vector_create(context, "uint", length, x);
    status = status ? status : skl_map(add, *x, SKL_ARGS(skl_uint(1)), *x);
    return status ? status : skl_wait(context);
}

static void expect_working(uint64_t length)
{
    skl_vector *x;
    uint32_t sum = 0;
    REQUIRE(make_ones(length, &x) == SKL_OK);
    REQUIRE(skl_reduce(add, x, NULL, sizeof sum, &sum) == SKL_OK && sum == length);
    REQUIRE(skl_vector_destroy(x) == SKL_OK);
}

/* Ever smaller vectors take all that there is. A build must then fail cleanly or work. */
static void run_out_of_memory(unsigned resource, const char *key, const char *remedy)
{
    limit(resource, usage(key) + ALLOWANCE);
    skl_vector *held[MAX_VECTORS];
    int count = 0;
    for (uint64_t bytes = 512 * (uint64_t)MIB; bytes >= MIB; bytes /= 4) {
        skl_status status;
        while ((status = make_ones(bytes / 4, &held[count])) == SKL_OK)
            REQUIRE(++count < MAX_VECTORS);
        REQUIRE(status == SKL_ERR_MEMORY && strstr(skl_error_message(), remedy));
        REQUIRE(skl_vector_destroy(held[count]) == SKL_OK);
    }
    REQUIRE(count > 0);
    skl_part part;
    REQUIRE(skl_vector_acquire(held[0], SKL_READ, &part) == SKL_ERR_MEMORY);

    char source[128];
    (void)snprintf(source, sizeof source, "uint f(uint x) { return x * %d + (uint)sin(1.0f * x); }",
                   (int)getpid());
    skl_function *late = NULL;
    skl_status status = skl_function_create(context, source, &late);
    status = status ? status : skl_map(late, held[count - 1], NULL, held[count - 1]);
    status = status ? status : skl_wait(context);
    REQUIRE(status == SKL_OK || status == SKL_ERR_MEMORY);

    /* These fit only if the released buffers are given up. */
    while (count > 0)
        REQUIRE(skl_vector_destroy(held[--count]) == SKL_OK);
    void *volatile own = malloc((size_t)160 * MIB);
    REQUIRE(own);
    free(own);
    expect_working(160 * MIB / 4);
}

static void write_too_much(void)
{
    skl_vector *x;
    REQUIRE(make_ones(MIB, &x) == SKL_OK);
    limit(RLIMIT_FSIZE, MIB);
    REQUIRE(skl_vector_save(x, "large", 0) == SKL_ERR_IO);
    REQUIRE(strstr(skl_error_message(), "File too large") && access("large", F_OK) != 0);
}

/* The first map holds the device up, so that the others pile up behind it. Each takes about 1 KB,
 * and 4096 may wait, so a bounded queue stays far below 20 MiB and an unbounded one far above. */
static void queue_without_waiting(void)
{
    enum { MAPS = 100000 };
    skl_function *slow = NULL;
    skl_vector *x, *y;
    REQUIRE(make_ones(1, &x) == SKL_OK && make_ones(1, &y) == SKL_OK);
    REQUIRE(skl_function_create(context,
                                "uint slow(uint x) { for (int i = 0; i < 300000000; i++)"
                                "    x = x * x + 1; return x; }",
                                &slow) == SKL_OK);
    REQUIRE(skl_map(slow, y, NULL, y) == SKL_OK);
    size_t before = mallinfo2().uordblks, peak = before;
    for (int i = 0; i < MAPS; i++) {
        REQUIRE(skl_map(add, x, SKL_ARGS(skl_uint(1)), x) == SKL_OK);
        size_t now = i % 1000 == 0 ? mallinfo2().uordblks : 0;
        peak = now > peak ? now : peak;
    }
    uint32_t value = 0;
    REQUIRE(skl_vector_read(x, 0, 1, &value) == SKL_OK && value == MAPS + 1);
    printf("the heap grew by %zu KiB\n", (peak - before) >> 10);
    REQUIRE(peak - before < (size_t)20 * MIB);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && skl_init(MPI_COMM_WORLD, "errors=return device_type=cpu", &context) == 0);
    REQUIRE(skl_operator_create(context, "uint add(uint x, uint y) { return x + y; }", "0", &add) ==
            SKL_OK);
    expect_working(1000);
    if (strcmp(argv[1], "address") == 0)
        run_out_of_memory(RLIMIT_AS, "VmSize:", "ulimit -v");
    else if (strcmp(argv[1], "data") == 0)
        run_out_of_memory(RLIMIT_DATA, "VmData:", "ulimit -d");
    else if (strcmp(argv[1], "file") == 0)
        write_too_much();
    else
        queue_without_waiting();
    expect_working(1000);
    REQUIRE(skl_finalize(context) == SKL_OK);
    return EXIT_SUCCESS;
}
