#include "function/stack.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/numbers.h"

enum {
    SMALLEST_STACK = 64 << 10, /* needs no asking */
    USUAL_STACK = 2 << 20,
    INTEL_STACK = 4 << 20, /* its threads do not follow `ulimit -s` */
    /* A template calls a function in several places, and a driver may keep the variables of each
     * place apart for each work-item. */
    CALL_SITES = 16
};

static bool is_intels(const device *on)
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
    if (is_intels(on))
        size = min_of(size, INTEL_STACK);
    return size - size / 8;
}

skl_status stack_check(const device *on, uint64_t private_bytes, uint64_t group)
{
    /* PoCL keeps a copy for each work-item. Intel's runtime does only across barriers, and then
     * minds the stack by itself. */
    group = is_intels(on) ? 1 : group;
    if (on->identity.kind != DEVICE_CPU || private_bytes <= SMALLEST_STACK / group ||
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
    if (on->identity.kind != DEVICE_CPU || private_bytes <= SMALLEST_STACK / group)
        return group;
    uint64_t for_each_site = usable_stack(on) / CALL_SITES;
    while (group > 1 && private_bytes > for_each_site / group)
        group /= 2;
    return group;
}
