/* Work for a mock driver or file system. Each mode prints what it found, from the first rank. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "skelter.h"

static skl_context *context;

static skl_function *function(const char *source)
{
    skl_function *made = NULL;
    skl_function_create(context, source, &made);
    return made;
}

static skl_vector *vector(const char *type, uint64_t length)
{
    skl_vector *made = NULL;
    skl_vector_create(context, type, length, &made);
    return made;
}

static void print(const char *what, uint64_t value)
{
    if (skl_rank(context) == 0)
        printf("%s %" PRIu64 "\n", what, value);
}

static void facts(void)
{
    const char *tuning, *warnings;
    uint64_t allocation;
    skl_device_property(context, 0, "tuning", &tuning);
    skl_device_property(context, 0, "warnings", &warnings);
    skl_device_limit(context, "allocation", &allocation);
    print(tuning, allocation >> 20);
    if (skl_rank(context) == 1 && *warnings)
        printf("%s\n", warnings);
}

/* Large enough to be staged in both directions. */
static void transfer(uint64_t length)
{
    uint32_t *data = malloc(length * sizeof *data);
    if (!data)
        abort();
    for (uint32_t i = 0; i < length; i++)
        data[i] = i;
    skl_vector *x = vector("uint", length);
    skl_vector_write(x, 0, length, data);
    skl_map(function("uint f(uint x) { return 3 * x + 1; }"), x, NULL, x);
    skl_vector_read(x, 0, length, data);
    uint64_t wrong = 0;
    for (uint32_t i = 0; i < length; i++)
        wrong += data[i] != 3 * i + 1;
    print("wrong", wrong);
    free(data);
}

static void sort(void)
{
    enum { LENGTH = 5000 };
    uint32_t data[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++)
        data[i] = i * 7 % LENGTH;
    skl_vector *x = vector("uint", LENGTH);
    skl_vector_write(x, 0, LENGTH, data);
    skl_sort(function("uint key(uint x) { return x; }"), x, NULL, x);
    skl_vector_read(x, 0, LENGTH, data);
    uint64_t wrong = 0;
    for (uint32_t i = 0; i < LENGTH; i++)
        wrong += data[i] != i;
    print("wrong", wrong);
}

/* The first item of each work-group counts it, and the last group says where it lies. */
static void wide_range(int dims, const size_t *global, const size_t *group)
{
    skl_function *kernel =
        function("__kernel void count(__global ulong *out) {\n"
                 "    if (get_local_id(0) != 0) return;\n"
                 "    out[0] += 1;\n" /* the test has one thread, which runs the groups in turn */
                 "    if (get_group_id(0) + 1 < get_num_groups(0)) return;\n"
                 "    if (get_group_id(1) + 1 < get_num_groups(1)) return;\n"
                 "    out[1] += 1, out[2] = get_global_id(0), out[3] = get_global_id(1);\n"
                 "    out[4] = get_global_size(0) * get_global_size(1) + get_global_offset(0);\n"
                 "}");
    uint64_t found[5];
    skl_vector *out = vector("ulong", 5);
    skl_launch_range(kernel, dims, global, group, SKL_ARGS(skl_own(out)));
    skl_vector_read(out, 0, 5, found);
    const char *names[] = {"groups", "last", "x", "y", "items"};
    for (int i = 0; i < 5; i++)
        print(names[i], found[i]);
}

/* No part is a whole number of pages. */
static void save(const char *path, uint64_t offset)
{
    enum { LENGTH = 10007 };
    unsigned char data[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        data[i] = (unsigned char)('a' + i % 26);
    skl_vector *x = vector("uchar", LENGTH);
    skl_vector_write(x, 0, LENGTH, data);
    skl_vector_save(x, path, offset);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    skl_init(MPI_COMM_WORLD, NULL, &context);
    if (strcmp(mode, "facts") == 0)
        facts();
    else if (strcmp(mode, "transfer") == 0 && argc == 3)
        transfer(strtoull(argv[2], NULL, 10) << 18); /* from MiB */
    else if (strcmp(mode, "sort") == 0)
        sort();
    else if (strcmp(mode, "function") == 0 && argc == 3)
        function(argv[2]);
    else if (strcmp(mode, "line") == 0)
        wide_range(1, (size_t[]){((size_t)1 << 32) + 3072}, (size_t[]){1024});
    else if (strcmp(mode, "plane") == 0)
        wide_range(2, (size_t[]){65536 + 1024, 65537}, (size_t[]){1024, 1});
    else if (strcmp(mode, "save") == 0 && argc == 4)
        save(argv[2], strtoull(argv[3], NULL, 10));
    else
        return EXIT_FAILURE;
    skl_finalize(context);
    return EXIT_SUCCESS;
}
