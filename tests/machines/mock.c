/* An OpenCL driver that pretends to be other vendors' GPUs, and has PoCL do their work.
 *
 * MOCK_DEVICES lists the devices, separated by spaces. Each is a platform (nvidia, amd, intel or
 * pocl-cuda) followed by any of these, separated by commas:
 *
 *     name=TEXT   bus=NUMBER   uuid=NUMBER   major=NUMBER (NVIDIA's compute capability)
 *     memory=MIB  integrated   old (OpenCL 1.1)
 *     imports (memory that mock_cuda.c exports)   incoherent (its imports are private copies)
 *
 * Like the real ones, amd gives no PCI domain and refuses 2^32 work-items, nvidia states a quarter
 * of its memory as the largest buffer and cannot fill past 2 GiB, and only nvidia's compiler knows
 * -cl-nv options. Flushes, launches and host buffers each add a line to the file MOCK_LOG.
 *
 * The loader finds a call's function in a table that the first word of its handle points to.
 * Platforms and devices here are the mock's own. Other handles are PoCL's, whose first word is
 * redirected to a copy of PoCL's table with the functions below in it. */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NVIDIA, AMD, INTEL, POCL_CUDA, PLATFORMS, MAX_DEVICES = 16 };

#define IMPORTING_EXTENSIONS \
    "cl_nv_device_attribute_query cl_khr_device_uuid cl_khr_external_memory_opaque_fd"

struct _cl_platform_id {
    cl_icd_dispatch *table;
    const char *key, *name, *extensions;
};

struct _cl_device_id {
    cl_icd_dispatch *table;
    cl_platform_id platform;
    char name[64];
    cl_uint bus, uuid, major, mebibytes;
    cl_bool integrated, old, imports, incoherent;
};

static cl_icd_dispatch table, pocl;
static cl_device_id pocl_device;
static struct _cl_platform_id platforms[PLATFORMS] = {
    {&table, "nvidia", "NVIDIA CUDA", "cl_nv_device_attribute_query cl_khr_device_uuid"},
    {&table, "amd", "AMD Accelerated Parallel Processing", "cl_amd_device_attribute_query"},
    {&table, "intel", "Intel(R) OpenCL Graphics", "cl_khr_pci_bus_info"},
    {&table, "pocl-cuda", "Portable Computing Language", "cl_nv_device_attribute_query"}};
static struct _cl_device_id devices[MAX_DEVICES];
static int device_count;
static bool is_incoherent;    /* the device of the last context */
static cl_platform_id in_use; /* of the last context; a test runs kernels on one platform */

static void record(const char *event)
{
    const char *path = getenv("MOCK_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log && (fprintf(log, "%s\n", event) < 0 || fclose(log) != 0))
        abort();
}

static void *adopt(void *handle)
{
    if (handle)
        *(cl_icd_dispatch **)handle = &table;
    return handle;
}

/* ---- Queries ---------------------------------------------------------------------------- */

static cl_int answer(const void *data, size_t bytes, size_t room, void *value, size_t *size)
{
    if (value && room < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

#define TEXT(text) answer(text, strlen(text) + 1, room, value, size)
#define VALUE(type, ...) \
    answer((type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__}, room, value, size)

/* The loader looks this one up by its name. */
// NOLINTNEXTLINE(readability-redundant-declaration)
__typeof__(clGetPlatformInfo) clGetPlatformInfo __attribute__((alias("platform_info")));

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                            void *value, size_t *size)
{
    const char *text = name == CL_PLATFORM_EXTENSIONS       ? "cl_khr_icd"
                       : name == CL_PLATFORM_VERSION        ? "OpenCL 1.2 mock"
                       : name == CL_PLATFORM_ICD_SUFFIX_KHR ? "MOCK"
                                                            : platform->name;
    return TEXT(text);
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                         cl_device_id *ids, cl_uint *count)
{
    cl_uint found = 0;
    for (int d = 0; d < device_count && (type & CL_DEVICE_TYPE_GPU); d++)
        if (devices[d].platform == platform && found++ < room && ids)
            ids[found - 1] = &devices[d];
    if (count)
        *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                          size_t *size)
{
    enum { UUID = 0x106A, PCI = 0x410F, AMD_TOPOLOGY = 0x4037 };
    enum { NV_MAJOR = 0x4000, NV_BUS = 0x4008, NV_SLOT = 0x4009, NV_DOMAIN = 0x400A };
    const cl_ulong memory = (cl_ulong)device->mebibytes << 20;
    switch (name) {
    case CL_DEVICE_TYPE:
        return VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM:
        return VALUE(cl_platform_id, device->platform);
    case CL_DEVICE_NAME:
        return TEXT(device->name);
    case CL_DEVICE_VERSION:
        return TEXT(device->old ? "OpenCL 1.1 mock" : "OpenCL 1.2 mock");
    case CL_DEVICE_EXTENSIONS:
        return TEXT(device->imports ? IMPORTING_EXTENSIONS : device->platform->extensions);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return VALUE(cl_bool, device->integrated);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return VALUE(cl_ulong, memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return VALUE(cl_ulong, memory / 4);
    case UUID:
        return VALUE(cl_uint, device->uuid, device->bus, 0, 0);
    case PCI:
        return VALUE(cl_uint, 0, device->bus, 0, 0);
    case AMD_TOPOLOGY:
        return VALUE(cl_uchar, [0] = 1, [21] = (cl_uchar)device->bus, [23] = 0);
    case NV_MAJOR:
        return VALUE(cl_uint, device->major);
    case NV_BUS:
        return VALUE(cl_uint, device->bus);
    case NV_SLOT:
    case NV_DOMAIN:
        return VALUE(cl_uint, 0);
    default:
        return pocl.clGetDeviceInfo(pocl_device, name, room, value, size);
    }
}

/* ---- Calls that name a device, or that tests watch -------------------------------------- */

#pragma GCC diagnostic ignored "-Wunused-parameter" /* the signatures are OpenCL's */

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *code)
{
    in_use = ids[0]->platform;
    is_incoherent = ids[0]->incoherent;
    return adopt(pocl.clCreateContext(NULL, 1, &pocl_device, notify, data, code));
}

static cl_command_queue create_queue(cl_context context, cl_device_id id,
                                     cl_command_queue_properties properties, cl_int *code)
{
    return adopt(pocl.clCreateCommandQueue(context, pocl_device, properties, code));
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *code)
{
    return adopt(pocl.clCreateProgramWithSource(context, count, sources, lengths, code));
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    return adopt(pocl.clCreateKernel(program, name, code));
}

static cl_program load_program(cl_context context, cl_uint count, const cl_device_id *ids,
                               const size_t *sizes, const unsigned char **binaries, cl_int *states,
                               cl_int *code)
{
    return adopt(
        pocl.clCreateProgramWithBinary(context, 1, &pocl_device, sizes, binaries, states, code));
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    if (options && strstr(options, "-cl-nv") && in_use != &platforms[NVIDIA])
        return CL_INVALID_BUILD_OPTIONS;
    return pocl.clBuildProgram(program, 1, &pocl_device, options, notify, data);
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *ids,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
    record("compile");
    return pocl.clCompileProgram(program, 1, &pocl_device, options, header_count, headers, names,
                                 notify, data);
}

static cl_int build_info(cl_program program, cl_device_id id, cl_program_build_info name,
                         size_t room, void *value, size_t *size)
{
    return pocl.clGetProgramBuildInfo(program, pocl_device, name, room, value, size);
}

static cl_int group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                         size_t room, void *value, size_t *size)
{
    return pocl.clGetKernelWorkGroupInfo(kernel, pocl_device, name, room, value, size);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *code)
{
    if (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR))
        record(flags & CL_MEM_USE_HOST_PTR ? "use_host_ptr" : "alloc_host_ptr");
    return pocl.clCreateBuffer(context, flags, bytes, host, code);
}

typedef struct {
    void *data;
    size_t bytes;
    int descriptor;
} imported_memory;

static void forget_import(cl_mem memory, void *data)
{
    imported_memory *import = data;
    if (munmap(import->data, import->bytes) != 0 || close(import->descriptor) != 0)
        abort();
    free(import);
}

/* clCreateBufferWithProperties, for a file descriptor, which the buffer then owns. */
static cl_mem import_buffer(cl_context context, const cl_ulong *properties, cl_mem_flags flags,
                            size_t bytes, void *host, cl_int *code)
{
    enum { OPAQUE_DESCRIPTOR = 0x2060 };
    imported_memory *import = malloc(sizeof *import);
    if (!import || properties[0] != OPAQUE_DESCRIPTOR || properties[2] != 0)
        abort();
    *import = (imported_memory){.bytes = bytes, .descriptor = (int)properties[1]};
    import->data = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        is_incoherent ? MAP_PRIVATE : MAP_SHARED, import->descriptor, 0);
    if (import->data == MAP_FAILED)
        abort();
    cl_mem memory =
        pocl.clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, bytes, import->data, code);
    if (!memory ||
        pocl.clSetMemObjectDestructorCallback(memory, forget_import, import) != CL_SUCCESS)
        abort();
    return memory;
}

static cl_int fill(cl_command_queue queue, cl_mem to, const void *pattern, size_t size,
                   size_t offset, size_t bytes, cl_uint waits, const cl_event *awaited,
                   cl_event *event)
{
    if (in_use == &platforms[NVIDIA] && offset + bytes > INT32_MAX)
        return CL_OUT_OF_RESOURCES;
    return pocl.clEnqueueFillBuffer(queue, to, pattern, size, offset, bytes, waits, awaited, event);
}

static cl_int flush(cl_command_queue queue)
{
    record("flush");
    return pocl.clFlush(queue);
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims,
                         const size_t *offset, const size_t *global, const size_t *group,
                         cl_uint waits, const cl_event *awaited, cl_event *event)
{
    size_t items = 1;
    for (cl_uint d = 0; d < dims; d++)
        items *= global[d];
    if (in_use == &platforms[AMD] && items > UINT32_MAX)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    record("launch");
    return pocl.clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, group, waits, awaited,
                                       event);
}

/* ---- Starting --------------------------------------------------------------------------- */

static cl_uint number_after(const char *text, const char *key, cl_uint fallback)
{
    const char *found = strstr(text, key);
    return found ? (cl_uint)strtoul(found + strlen(key), NULL, 10) : fallback;
}

static void add_device(const char *text)
{
    cl_platform_id platform = platforms;
    while (strncmp(text, platform->key, strlen(platform->key)) != 0)
        if (++platform == platforms + PLATFORMS)
            abort();
    cl_device_id device = &devices[device_count++];
    *device = (struct _cl_device_id){.table = &table,
                                     .platform = platform,
                                     .bus = number_after(text, ",bus=", (cl_uint)device_count),
                                     .uuid = number_after(text, ",uuid=", 0),
                                     .major = number_after(text, ",major=", 6), /* no PTX */
                                     .mebibytes = number_after(text, ",memory=", 256),
                                     .integrated = strstr(text, ",integrated") != NULL,
                                     .old = strstr(text, ",old") != NULL,
                                     .imports = strstr(text, ",imports") != NULL,
                                     .incoherent = strstr(text, ",incoherent") != NULL};
    const char *name = strstr(text, ",name=");
    name = name ? name + strlen(",name=") : platform->key;
    (void)snprintf(device->name, sizeof device->name, "%.*s", (int)strcspn(name, ","), name);
}

static void start(void)
{
    void *library = dlopen("libpocl.so.2", RTLD_NOW);
    void *(*look_up)(const char *) =
        library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id real;
    if (!list || list(1, &real, NULL) != CL_SUCCESS)
        abort();
    table = pocl = *real->table;
    if (pocl.clGetDeviceIDs(real, CL_DEVICE_TYPE_CPU, 1, &pocl_device, NULL) != CL_SUCCESS)
        abort();
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = device_ids;
    table.clGetDeviceInfo = device_info;
    table.clCreateContext = create_context;
    table.clCreateCommandQueue = create_queue;
    table.clCreateProgramWithSource = create_program;
    table.clCreateKernel = create_kernel;
    table.clCreateProgramWithBinary = load_program;
    table.clBuildProgram = build;
    table.clCompileProgram = compile;
    table.clGetProgramBuildInfo = build_info;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clCreateBuffer = create_buffer;
    table.clCreateBufferWithProperties = (void *)import_buffer;
    table.clEnqueueFillBuffer = fill;
    table.clFlush = flush;
    table.clEnqueueNDRangeKernel = run_kernel;

    char text[1024];
    const char *listed = getenv("MOCK_DEVICES");
    (void)snprintf(text, sizeof text, "%s", listed ? listed : "");
    for (char *rest = text, *word; device_count < MAX_DEVICES && (word = strsep(&rest, " "));)
        if (*word)
            add_device(word);
}

static cl_int platform_ids(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    if (!pocl_device)
        start();
    for (cl_uint p = 0; ids && p < room && p < PLATFORMS; p++)
        ids[p] = &platforms[p];
    if (count)
        *count = PLATFORMS;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)platform_ids : NULL;
}
