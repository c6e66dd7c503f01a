/* Where CUDA cannot work, every rank is told why. SKELTER_TEST_REASON has words of the message. */
#include <stdlib.h>

#include "skelter_cuda.h"
#include "support/objects.h"

TEST(every_rank_hears_why_and_can_go_on_without_cuda)
{
    const char *reason = getenv("SKELTER_TEST_REASON");
    if (!reason)
        SKIP("SKELTER_TEST_REASON is not set");
    EXPECT_ERROR(SKL_ERR_DEVICE, skl_cuda_init(test_context()), reason);
    EXPECT_ERROR(SKL_ERR_DEVICE, skl_cuda_init(test_context()), "cannot share memory with CUDA");

    const uint32_t *data = random_elements(UINT, 100);
    skl_vector *x = make_vector(UINT, 100, EVEN, data);
    skl_cuda_part *parts =
        test_allocate((uint64_t)skl_local_device_count(test_context()), sizeof *parts);
    EXPECT_ERROR(SKL_ERR_STATE, skl_cuda_acquire(x, SKL_READ_WRITE, parts), "call skl_cuda_init");
    EXPECT_ERROR(SKL_ERR_STATE, skl_cuda_get_device(test_context(), 0, &(int){0}),
                 "call skl_cuda_init");
    EXPECT_CONTENTS(x, data, UINT);
}
