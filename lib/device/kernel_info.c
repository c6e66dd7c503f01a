#include "device/kernel_info.h"

static skl_status query(const launch *of, cl_kernel_work_group_info name, size_t size, void *value)
{
    cl_int code = DRIVER_CALL(
        clGetKernelWorkGroupInfo(of->kernel, of->on->identity.id, name, size, value, NULL));
    return opencl_check(of->on, code, "clGetKernelWorkGroupInfo");
}

skl_status kernel_info_required_group(const launch *of, size_t sizes[3])
{
    return query(of, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3 * sizeof *sizes, sizes);
}

skl_status kernel_info_local_bytes(const launch *of, uint64_t *bytes)
{
    return query(of, CL_KERNEL_LOCAL_MEM_SIZE, sizeof *bytes, bytes);
}
