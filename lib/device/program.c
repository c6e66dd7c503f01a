/* A kernel is looked for in three places, in turn: the device's table in memory, the disk cache and
 * the compiler.
 *
 * The table is a set-associative cache. A key selects a set, which keeps its most recently used
 * kernels. Its keys are the callers', which need not write a source to make one. The key on disk is
 * a hash of the whole source, the options, the device and the driver, so it holds across runs. */
#include "device/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "device/disk_cache.h"
#include "device/launch.h"
#include "device/memory_limit.h"

enum { SETS = 64, WAYS = 8, CHECKS = 256, VERSION_TEXT = 1024 };

typedef struct {
    const char *source, *label, *options;
    bool is_check; /* it is compiled, but not linked */
} build;

typedef struct {
    digest key;
    cl_kernel kernel;
} built_kernel;

struct program_table {
    int disk;                         /* the disk cache's directory, or -1 */
    digest compiler;                  /* stands for the device and its driver */
    built_kernel kernels[SETS][WAYS]; /* in each set, the last used first */
    digest checked[CHECKS];           /* sources that are known to compile */
};

skl_status program_table_create(device *on, const char *cache_option)
{
    char device_version[VERSION_TEXT], platform_version[VERSION_TEXT];
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, on->identity.id, CL_DEVICE_VERSION,
                                sizeof device_version, device_version, NULL));
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetPlatformInfo, on->identity.platform_id,
                                CL_PLATFORM_VERSION, sizeof platform_version, platform_version,
                                NULL));
    RETURN_IF_ERROR(ALLOCATE(on->programs, 1));
    const char *facts[] = {on->identity.name, on->identity.driver, device_version,
                           platform_version};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        on->programs->compiler = digest_join_string(on->programs->compiler, facts[i]);
    on->programs->disk = disk_cache_open(cache_option, on->monitor);
    return SKL_OK;
}

void program_table_destroy(device *on)
{
    struct program_table *table = on->programs;
    if (!table)
        return;
    for (int set = 0; set < SETS; set++)
        for (int way = 0; way < WAYS && table->kernels[set][way].kernel; way++)
            (void)clReleaseKernel(table->kernels[set][way].kernel);
    if (table->disk >= 0)
        (void)close(table->disk);
    free(table);
    on->programs = NULL;
}

/* Puts `used` first. The entries before `way` move up by one, over the entry that was there. */
static void move_to_front(built_kernel *set, size_t way, built_kernel used)
{
    memmove(set + 1, set, way * sizeof *set);
    set[0] = used;
}

cl_kernel program_find(device *on, digest key)
{
    built_kernel *set = on->programs->kernels[key.low % SETS];
    for (size_t way = 0; way < WAYS && set[way].kernel; way++)
        if (digest_equal(set[way].key, key)) {
            move_to_front(set, way, set[way]);
            return set[0].kernel;
        }
    return NULL;
}

/* NULL if the disk cache has no such entry, or the driver refuses it. */
static cl_program load_binary(device *on, const build *job, digest key)
{
    size_t size;
    unsigned char *binary = disk_cache_load(on->programs->disk, key, &size);
    if (!binary)
        return NULL;
    cl_int code;
    cl_program program = clCreateProgramWithBinary(on->context, 1, &on->identity.id, &size,
                                                   (const unsigned char **)&binary, NULL, &code);
    free(binary);
    if (code != CL_SUCCESS)
        return NULL;
    if (clBuildProgram(program, 1, &on->identity.id, job->options, NULL, NULL) == CL_SUCCESS)
        return program;
    (void)clReleaseProgram(program);
    return NULL;
}

/* A failure here costs only a later compilation, so it is not reported. */
static void store_binary(device *on, digest key, cl_program program)
{
    /* PoCL takes 256 MiB to find a binary's size, and crashes if it cannot. */
    enum { ROOM_FOR_BINARY = 384 << 20 };
    size_t size = 0;
    if (!memory_limit_allows(ROOM_FOR_BINARY) ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
            CL_SUCCESS ||
        size == 0)
        return;
    unsigned char *binary = malloc(size);
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        disk_cache_store(on->programs->disk, key, binary, size);
    free(binary);
}

static skl_status report_build_log(device *on, cl_program program, const char *label)
{
    size_t size;
    char *log;
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetProgramBuildInfo, program, on->identity.id,
                                CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    RETURN_IF_ERROR(ALLOCATE(log, size + 1));
    cl_int code =
        clGetProgramBuildInfo(program, on->identity.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    message_set("\"%s\" does not compile for %s:\n%s", label, on->label,
                code == CL_SUCCESS ? log : "(the compiler's log cannot be read)");
    free(log);
    return SKL_ERR_BUILD;
}

static skl_status compiler_status(device *on, const build *job, cl_program program, cl_int code)
{
    switch (code) {
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_INVALID_BINARY: /* from NVIDIA's driver, if its assembler refuses the program */
        return report_build_log(on, program, job->label);
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_COMPILER_OPTIONS:
        return FAIL(SKL_ERR_BUILD,
                    "the compiler of %s refuses the options \"%s\"; check the option build_options",
                    on->label, job->options);
    default:
        return opencl_check(on, code, "clBuildProgram");
    }
}

static skl_status compile(device *on, const build *job, cl_program *program)
{
    uint64_t size_before;
    if (memory_limit_begin_compile(&size_before) != SKL_OK) {
        buffer_pool_empty(on);
        RETURN_IF_ERROR(memory_limit_begin_compile(&size_before));
    }
    cl_int code;
    *program = clCreateProgramWithSource(on->context, 1, (const char **)&job->source, NULL, &code);
    RETURN_IF_ERROR(opencl_check(on, code, "clCreateProgramWithSource"));
    code = job->is_check ? clCompileProgram(*program, 1, &on->identity.id, job->options, 0, NULL,
                                            NULL, NULL, NULL)
                         : clBuildProgram(*program, 1, &on->identity.id, job->options, NULL, NULL);
    memory_limit_end_compile(size_before);
    skl_status status = compiler_status(on, job, *program, code);
    if (status != SKL_OK)
        (void)clReleaseProgram(*program);
    return status;
}

static skl_status compile_keeping_state(device *on, const build *job, cl_program *program)
{
    process_state saved;
    process_state_save(&saved);
    skl_status status = compile(on, job, program);
    process_state_restore(&saved);
    return status;
}

static digest disk_key(const device *on, const build *job)
{
    return digest_join_string(digest_join_string(on->programs->compiler, job->options),
                              job->source);
}

static void record_build(device *on, const build *job, bool loaded, uint64_t start)
{
    on->monitor->counters[loaded ? CACHE_HITS : KERNEL_BUILDS]++;
    monitor_log(on->monitor, "%s \"%s\" for %s", loaded ? "loaded" : "built", job->label,
                on->label);
    span_end(on->monitor, "build", job->label, start);
}

/* Fails unless the source compiles. The disk cache remembers a success, as an entry of one byte. */
static skl_status check_compiles(device *on, const build *job)
{
    uint64_t start = span_start(on->monitor);
    int disk = on->programs->disk;
    digest key = digest_join_string(disk_key(on, job), "compiles");
    size_t size;
    unsigned char *verdict = disk >= 0 ? disk_cache_load(disk, key, &size) : NULL;
    bool loaded = verdict;
    free(verdict);
    if (!loaded) {
        cl_program program;
        RETURN_IF_ERROR(memory_limit_check(0));
        RETURN_IF_ERROR(compile_keeping_state(on, job, &program));
        (void)clReleaseProgram(program);
        if (disk >= 0)
            disk_cache_store(disk, key, &(unsigned char){1}, 1);
    }
    record_build(on, job, loaded, start);
    return SKL_OK;
}

/* After a miss, this takes the entry's lock and looks again: if another process held the lock, it
 * has stored the binary meanwhile. */
static skl_status load_or_compile(device *on, const build *job, cl_program *program)
{
    uint64_t start = span_start(on->monitor);
    bool on_disk = on->programs->disk >= 0;
    digest key = disk_key(on, job);
    *program = on_disk ? load_binary(on, job, key) : NULL;
    int lock = on_disk && !*program ? disk_cache_lock(on->programs->disk, key) : -1;
    if (lock >= 0)
        *program = load_binary(on, job, key);
    bool loaded = *program;
    skl_status status = loaded ? SKL_OK : compile_keeping_state(on, job, program);
    if (status == SKL_OK && on_disk && !loaded)
        store_binary(on, key, *program);
    disk_cache_unlock(on->programs->disk, key, lock);
    RETURN_IF_ERROR(status);
    record_build(on, job, loaded, start);
    return SKL_OK;
}

static skl_status create_kernel(device *on, const build *job, const char *name, cl_kernel *kernel)
{
    RETURN_IF_ERROR(memory_limit_check(0));
    cl_program program;
    RETURN_IF_ERROR(load_or_compile(on, job, &program));
    cl_int code;
    *kernel = clCreateKernel(program, name, &code);
    (void)clReleaseProgram(program); /* the kernel keeps it */
    return opencl_check(on, code, "clCreateKernel");
}

/* Saving the process's state takes as long as NVIDIA's driver takes to load a binary, which it does
 * without its compiler. So there it is saved only for compiling. */
static skl_status create_kernel_keeping_state(device *on, const build *job, const char *name,
                                              cl_kernel *kernel)
{
    if (on->identity.platform_kind == PLATFORM_NVIDIA)
        return DRIVER_CALL(create_kernel(on, job, name, kernel));
    process_state saved;
    process_state_save(&saved);
    skl_status status = create_kernel(on, job, name, kernel);
    process_state_restore(&saved);
    return status;
}

static skl_status check_and_remember(device *on, digest key, const build *job)
{
    RETURN_IF_ERROR(DRIVER_CALL(check_compiles(on, job)));
    on->programs->checked[key.low % CHECKS] = key;
    return SKL_OK;
}

/* The new kernel replaces the least recently used one of its set. */
static skl_status build_and_remember(device *on, digest key, const build *job, const char *name,
                                     cl_kernel *kernel)
{
    cl_kernel created = NULL;
    RETURN_IF_ERROR(create_kernel_keeping_state(on, job, name, &created));
    built_kernel *set = on->programs->kernels[key.low % SETS];
    if (set[WAYS - 1].kernel)
        (void)clReleaseKernel(set[WAYS - 1].kernel);
    move_to_front(set, WAYS - 1, (built_kernel){key, created});
    *kernel = created;
    return SKL_OK;
}

skl_status program_build(device *on, digest key, const char *source, const char *compiler_options,
                         const char *name, const char *label, cl_kernel *kernel)
{
    bool is_check = !name;
    if (is_check && digest_equal(on->programs->checked[key.low % CHECKS], key))
        return SKL_OK;
    text whole = {0}, flags = {0};
    launch_write_prefix(on, &whole);
    text_add(&whole, source);
    /* Without -w, some compilers print a count of their warnings among the program's output. */
    text_format(&flags, "-w %s", compiler_options);
    build job = {text_string(&whole), label, text_string(&flags), is_check};

    skl_status status = text_status(&whole);
    if (status == SKL_OK)
        status = text_status(&flags);
    if (status == SKL_OK)
        status = is_check ? check_and_remember(on, key, &job)
                          : build_and_remember(on, key, &job, name, kernel);
    text_free(&whole);
    text_free(&flags);
    return status;
}
