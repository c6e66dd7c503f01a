/* Errors, and allocations that report them. A function that fails returns a status, and leaves a
 * message in a buffer that belongs to the calling thread. The message is written once, where the
 * error is found. Callers pass the status on, and may put more words before the message. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include "skelter.h"

enum { MESSAGE_CAPACITY = 8192 };

/* Describes an error where it is found, and yields its status. */
#define FAIL(status, ...) (message_set(__VA_ARGS__), (status))
#define FAIL_MEMORY(bytes) \
    FAIL(SKL_ERR_MEMORY, "cannot allocate %zu bytes of host memory", (size_t)(bytes))

/* Returns from the calling function if a step fails. A function that has something to clean up
 * keeps the status in a variable instead, and tests it with a plain `if`. */
#define RETURN_IF_ERROR(step)            \
    do {                                 \
        skl_status step_status = (step); \
        if (step_status != SKL_OK)       \
            return step_status;          \
    } while (0)

/* These replace the message, or put text before it. The arguments may point into the current
 * message. Long messages are cut. */
void message_set(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_prefix(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says that a name is none of those known, and lists them. */
skl_status unknown_name(const char *kind, const char *name, const char *const *known, size_t count);

/* The calling thread's message: MESSAGE_CAPACITY bytes. */
char *message_buffer(void);

/* Sets the pointer to zeroed memory for count elements, and yields a status. A count of 0 still
 * gives a pointer to free. */
#define ALLOCATE(pointer, count) \
    (((pointer) = allocate_zeroed(count, sizeof(__typeof__(*(pointer))))) ? SKL_OK : SKL_ERR_MEMORY)
void *allocate_zeroed(size_t count, size_t size);

/* Makes sure that array[count] exists, growing the array and its capacity if need be, and yields a
 * status. A failure leaves both as they were. */
#define RESERVE(array, count, capacity) \
    array_reserve(&(array), sizeof(__typeof__(*(array))), count, &(capacity))
skl_status array_reserve(void *array_address, size_t size, size_t count, size_t *capacity);

#endif
