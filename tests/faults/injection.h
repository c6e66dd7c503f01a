/* Tests that run again and again, with another of the library's calls failing each time. */
#ifndef FAULTS_INJECTION_H
#define FAULTS_INJECTION_H

#include "library/fixtures.h"

/* The body runs until nothing is left to fail: on the last rank, and then on the first. */
#define FAULT_TEST(name)                   \
    static void name##_trial(void);        \
    TEST_EACH(name, 2)                     \
    {                                      \
        inject_in_turn(name##_trial, row); \
    }                                      \
    static void name##_trial(void)

/* Makes a call in which one thing may fail, and expects the same status on all ranks, both from it
 * and from the wait that follows. True if both succeed. */
#define SUCCEEDS(call) SUCCEEDS_IN(test_context(), call)

/* With a NULL context there is no wait. */
#define SUCCEEDS_IN(context, call) (injection_arm(), injection_judge(call, context, #call))

void inject_in_turn(void (*trial)(void), int row);
void injection_arm(void);
void injection_disarm(void);
bool injection_judge(skl_status status, skl_context *context, const char *call);

#endif
