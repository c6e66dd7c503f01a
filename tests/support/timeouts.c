/* Tests for timeouts.test, which gives each of them one second. */
#include <unistd.h>

#include "harness.h"

TEST(hangs)
{
    for (;;)
        pause();
}

TEST(takes_longer_in_short_steps)
{
    enum { STEPS = 15, STEP_MICROSECONDS = 100000 };
    for (int step = 0; step < STEPS; step++) {
        test_restart_timeout();
        EXPECT(usleep(STEP_MICROSECONDS) == 0, "step %d was interrupted", step);
    }
}
