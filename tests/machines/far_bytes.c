/* Fills and copies far into one buffer of the first device.
 *
 *     far_bytes FROM TO
 *
 * Each step works on about the MiB from FROM to TO, at offsets that are no multiple of 16. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "context/context.h"
#include "device/buffer.h"

enum { MARGIN = 256, SAMPLE = 512, SAMPLES = 64, BACKGROUND = 0xEE };

static device *on;
static buffer memory;
static unsigned char pattern[128];

/* Samples both edges and the inside of [first, end), which should repeat the pattern's start. */
static skl_status verify(const char *step, size_t first, size_t end, size_t size)
{
    for (size_t s = 0; s <= SAMPLES; s++) {
        unsigned char found[SAMPLE];
        size_t at = first - MARGIN + (end - first) * s / SAMPLES;
        RETURN_IF_ERROR(buffer_read(on, memory, at, SAMPLE, found));
        for (size_t i = 0; i < SAMPLE; i++, at++)
            if (found[i] != (at >= first && at < end ? pattern[(at - first) % size] : BACKGROUND))
                return FAIL(SKL_ERR_DEVICE, "%s with %zu bytes: byte %zu is wrong", step, size, at);
    }
    printf("%s with %zu bytes: right\n", step, size);
    return SKL_OK;
}

static skl_status clear(size_t first, size_t end)
{
    return buffer_fill(on, memory, first, end - first, &(unsigned char){BACKGROUND}, 1);
}

static skl_status fill_and_copy(size_t low, size_t high)
{
    static const size_t sizes[] = {1, 4, 128, 12};
    RETURN_IF_ERROR(buffer_create(on, high, &memory));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i], first = round_up(low + MARGIN + 1, size);
        size_t end = (high - MARGIN - 1) / size * size;
        RETURN_IF_ERROR(clear(low, high));
        RETURN_IF_ERROR(buffer_fill(on, memory, first, end - first, pattern, size));
        RETURN_IF_ERROR(verify("fill", first, end, size));

        size_t middle = low + (high - low) / 2, bytes = middle - first - 2 * (size_t)SAMPLE;
        RETURN_IF_ERROR(clear(middle, high));
        RETURN_IF_ERROR(buffer_copy(on, memory, first, memory, middle + MARGIN + size, bytes));
        RETURN_IF_ERROR(
            verify("copy", middle + MARGIN + size, middle + MARGIN + size + bytes, size));
    }
    return SKL_OK;
}

int main(int argc, char **argv)
{
    skl_context *context = NULL;
    if (argc != 3 || skl_init(MPI_COMM_WORLD, NULL, &context) != SKL_OK)
        return EXIT_FAILURE;
    on = &context->devices[0];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (unsigned char)(i + 1);
    skl_status status =
        fill_and_copy(strtoull(argv[1], NULL, 10) << 20, strtoull(argv[2], NULL, 10) << 20);
    if (status != SKL_OK)
        printf("%s\n", skl_error_message());
    buffer_release(on, &memory);
    return skl_finalize(context) == SKL_OK && status == SKL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
