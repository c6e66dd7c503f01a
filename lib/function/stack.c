#include "function/stack.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>

#include "base/numbers.h"

enum {
    MIN_STACK = 64 << 10, /* taken to be there, without asking the system */
    USUAL_STACK = 2 << 20,
    INTEL_STACK = 4 << 20, /* its threads do not follow `ulimit -s` */
    /* A template calls a function in several places, and a driver may keep the variables of each
     * place apart for each work-item. */
    CALL_SITES = 16
};

static bool is_intel_runtime(const device *on)
{
    return on->identity.platform_kind == PLATFORM_INTEL;
}

/* What a new thread gets, less an eighth for the driver itself. */
static uint64_t usable_stack(const device *on)
{
    size_t size = USUAL_STACK;
    pthread_attr_t defaults;
    if (pthread_attr_init(&defaults) == 0) {
        if (pthread_attr_getstacksize(&defaults, &size) != 0)
            size = USUAL_STACK;
        (void)pthread_attr_destroy(&defaults);
    }
    if (is_intel_runtime(on))
        size = min_of(size, INTEL_STACK);
    return size - size / 8;
}

skl_status stack_check(const device *on, uint64_t private_bytes, uint64_t group)
{
    /* PoCL keeps a copy for each work-item. Intel's runtime does so only for variables that
     * live across a barrier, and then takes care of the stack itself. */
    assert(group > 0);
    if (is_intel_runtime(on))
        group = 1;
    if (on->identity.kind != DEVICE_CPU || private_bytes <= MIN_STACK / group ||
        private_bytes <= usable_stack(on) / group)
        return SKL_OK;
    return FAIL(SKL_ERR_MEMORY,
                "%" PRIu64 " work-item(s) with about %" PRIu64
                " bytes of elements and private variables each overflow the %" PRIu64
                " bytes of stack of %s; keep large data in a vector behind a pointer, or raise "
                "`ulimit -s`",
                group, private_bytes, usable_stack(on), on->label);
}

size_t stack_fit_group(const device *on, uint64_t private_bytes, size_t group)
{
    assert(group > 0);
    if (on->identity.kind != DEVICE_CPU || private_bytes <= MIN_STACK / group)
        return group;
    uint64_t bytes_per_site = usable_stack(on) / CALL_SITES;
    while (group > 1 && private_bytes > bytes_per_site / group)
        group /= 2;
    return group;
}
