/* Boost.Compute on Skelter's own device and queue. */
#include "arrays.h"

#include "data.h"
#include "peers.h"

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/utility/program_cache.hpp>
#include <boost/version.hpp>
#include <exception>

namespace
{

namespace compute = boost::compute;
using compute::lambda::_1;
using compute::lambda::_2;

struct workload {
    array_task task;
    skl_cl_device device;
    cl_mem x, y, out;
    array_outcome outcome;
};

template <typename T> compute::buffer_iterator<T> at(cl_mem buffer, uint64_t index = 0)
{
    return compute::make_buffer_iterator<T>(compute::buffer(buffer), index);
}

template <typename T> void axpy(const workload &work, compute::command_queue &queue)
{
    compute::transform(at<T>(work.x), at<T>(work.x, work.task.length), at<T>(work.y),
                       at<T>(work.out), 2 * _1 + _2, queue);
}

template <typename T> void scan(const workload &work, compute::command_queue &queue)
{
    compute::exclusive_scan(at<T>(work.x), at<T>(work.x, work.task.length), at<T>(work.out), queue);
}

void call_boost(workload &work, compute::command_queue &queue)
{
    const array_task &task = work.task;
    auto x = at<float>(work.x), end = at<float>(work.x, task.length);
    switch (task.operation) {
    case OPERATION_MAP:
        compute::transform(x, end, at<float>(work.out), 2 * _1 + 1, queue);
        break;
    case OPERATION_AXPY:
        (task.element == ELEMENT_DOUBLE ? axpy<double> : axpy<float>)(work, queue);
        break;
    case OPERATION_REDUCE:
        compute::reduce(x, end, &work.outcome.scalar, queue);
        break;
    case OPERATION_DOT:
        /* Its inner_product adds floats on one work-item. */
        compute::transform_reduce(x, end, at<float>(work.y), at<float>(work.out),
                                  compute::multiplies<float>(), compute::plus<float>(), queue);
        work.outcome.scalar = at<float>(work.out).read(queue);
        break;
    case OPERATION_SCAN:
        (task.element == ELEMENT_UINT ? scan<cl_uint> : scan<float>)(work, queue);
        break;
    case OPERATION_FILTER:
        work.outcome.length =
            compute::copy_if(at<cl_uint>(work.x), at<cl_uint>(work.x, task.length),
                             at<cl_uint>(work.out), (_1 & 1) == 1, queue)
                .get_index();
        break;
    case OPERATION_SORT:
        compute::sort(at<cl_uint>(work.out), at<cl_uint>(work.out, task.length), queue);
        break;
    case OPERATION_STENCIL:
        break;
    }
}

bool run_boost(void *state)
{
    workload &work = *static_cast<workload *>(state);
    try {
        compute::command_queue queue(work.device.queue);
        call_boost(work, queue);
        queue.finish();
    } catch (const std::exception &error) {
        return bench_fail("Boost.Compute: %s", error.what());
    }
    return true;
}

/* It sorts in place, and is not charged for the copy. */
bool unsort(void *state)
{
    const workload &work = *static_cast<workload *>(state);
    return BENCH_CL_OK(clEnqueueCopyBuffer(work.device.queue, work.x, work.out, 0, 0,
                                           work.task.length * sizeof(cl_uint), 0, nullptr,
                                           nullptr)) &&
           BENCH_CL_OK(clFinish(work.device.queue));
}

bool read_output(void *state, uint64_t first, uint64_t count, void *data)
{
    const workload &work = *static_cast<workload *>(state);
    size_t size = element_size(work.task.element);
    return BENCH_CL_OK(clEnqueueReadBuffer(work.device.queue, work.out, CL_TRUE, first * size,
                                           count * size, data, 0, nullptr, nullptr));
}

/* Its programs would keep the OpenCL context alive. */
void forget_programs(void *context)
{
    compute::program_cache::get_global_cache(compute::context(static_cast<cl_context>(context)))
        ->clear();
}

bool create_input(skl_context *context, const workload &work, int pattern, cl_mem *buffer)
{
    const array_task &task = work.task;
    return bench_cl_buffer(&work.device, task.length * element_size(task.element), buffer) &&
           bench_generate_buffer(context, task.element, pattern, task.length, *buffer);
}

} // namespace

bool boost_array_peer(skl_context *context, const array_task *task, array_peer *peer)
{
    /* Its kernels index with 32 bits. */
    if (task->length > INT32_MAX)
        return true;
    auto *work = static_cast<workload *>(bench_allocate(sizeof(workload)));
    if (!work)
        return false;
    work->task = *task;
    work->outcome.length = task->length;
    if (!bench_ok(skl_cl_get_device(context, 0, &work->device)) ||
        !bench_defer(forget_programs, work->device.context) ||
        !create_input(context, *work, task->x, &work->x))
        return false;
    if (task->y != PATTERN_NONE && !create_input(context, *work, task->y, &work->y))
        return false;
    uint64_t outputs = yields_scalar(task) ? 1 : task->length;
    if (!bench_cl_buffer(&work->device, outputs * element_size(task->element), &work->out))
        return false;
    bench_note_version("boost", "Boost %d.%d.%d", BOOST_VERSION / 100000,
                       BOOST_VERSION / 100 % 1000, BOOST_VERSION % 100);
    *peer = {{"boost", run_boost, task->operation == OPERATION_SORT ? unsort : nullptr, work},
             &work->outcome,
             read_output};
    return true;
}
