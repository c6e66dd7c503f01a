#include "transport/proof.h"

#include <string.h>

#include "device/launch.h"
#include "device/program.h"
#include "kernels/proof.cl.h"

/* Half of the words are at each end of the outbox. */
enum { WORDS = 128, BYTES = WORDS * sizeof(cl_uint), HALF = BYTES / 2 };

static void make_pattern(int writer, int pass, cl_uint words[WORDS])
{
    for (int i = 0; i < WORDS; i++) {
        const int seed[] = {writer, pass, i};
        words[i] = (cl_uint)digest_bytes(seed, sizeof seed).low;
    }
}

skl_status proof_write(device *on, const arena *outbox, size_t outbox_bytes, int writer, int pass)
{
    cl_uint words[WORDS];
    make_pattern(writer, pass, words);
    buffer scratch;
    RETURN_IF_ERROR(buffer_create(on, BYTES, &scratch));
    skl_status status = buffer_write(on, scratch, 0, BYTES, words);
    if (status == SKL_OK)
        status = arena_put(on, scratch, 0, outbox, 0, HALF);
    if (status == SKL_OK)
        status = arena_put(on, scratch, HALF, outbox, outbox_bytes - HALF, HALF);
    if (status == SKL_OK)
        status = device_finish(on);
    if (status != SKL_OK)
        device_drain(on);
    buffer_release(on, &scratch);
    return status;
}

static skl_status fetch_by_copies(device *on, const arena *outbox, size_t outbox_bytes, buffer to)
{
    RETURN_IF_ERROR(arena_get(on, outbox, 0, to, 0, HALF));
    return arena_get(on, outbox, outbox_bytes - HALF, to, HALF, HALF);
}

static skl_status fetch_by_kernel(device *on, const arena *outbox, size_t outbox_bytes, buffer to)
{
    digest key = digest_bytes(proof_cl, sizeof proof_cl);
    launch run = {.on = on, .kernel = program_find(on, key), .label = "proof of peer memory"};
    if (!run.kernel)
        RETURN_IF_ERROR(
            program_build(on, key, proof_cl, "", "skl_read_ends", run.label, &run.kernel));
    launch_buffer(&run, outbox->on_device);
    launch_ulong(&run, outbox_bytes / sizeof(cl_uint));
    launch_buffer(&run, to);
    launch_uint(&run, WORDS / 2);
    return launch_run(&run, 1, 1);
}

typedef skl_status fetch_function(device *on, const arena *outbox, size_t outbox_bytes, buffer to);

static skl_status fetch_and_compare(device *on, const arena *outbox, size_t outbox_bytes,
                                    fetch_function *fetch, const cl_uint expected[WORDS])
{
    cl_uint found[WORDS];
    buffer scratch;
    RETURN_IF_ERROR(buffer_create(on, BYTES, &scratch));
    /* The buffer may come from the pool with the right pattern still in it. */
    skl_status status = buffer_fill(on, scratch, 0, BYTES, NULL, 0);
    if (status == SKL_OK)
        status = fetch(on, outbox, outbox_bytes, scratch);
    if (status == SKL_OK)
        status = buffer_read(on, scratch, 0, BYTES, found);
    if (status != SKL_OK)
        device_drain(on);
    buffer_release(on, &scratch);
    RETURN_IF_ERROR(status);
    return memcmp(found, expected, BYTES) == 0 ? SKL_OK : FAIL(SKL_ERR_DEVICE, PROOF_MISMATCH);
}

/* A GPU's kernels reach memory by another path than its copies do. The copies go first, since a
 * kernel that cannot reach it may take the device down. */
skl_status proof_read(device *on, const arena *outbox, size_t outbox_bytes, int writer, int pass)
{
    cl_uint expected[WORDS];
    make_pattern(writer, pass, expected);
    RETURN_IF_ERROR(fetch_and_compare(on, outbox, outbox_bytes, fetch_by_copies, expected));
    return outbox->on_device.memory && on->gpu_shapes
               ? fetch_and_compare(on, outbox, outbox_bytes, fetch_by_kernel, expected)
               : SKL_OK;
}
