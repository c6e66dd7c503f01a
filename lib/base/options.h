/* The option table, and its values for one context. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <stdbool.h>

#include "base/status.h"

typedef enum {
    OPTION_DEVICE_TYPE,
    OPTION_DEVICES,
    OPTION_DEVICES_PER_RANK,
    OPTION_BIND,
    OPTION_TOPOLOGY,
    OPTION_TUNING,
    OPTION_CHUNK,
    OPTION_SHARED_MEMORY,
    OPTION_CACHE_DIR,
    OPTION_ERRORS,
    OPTION_CHECK,
    OPTION_TRACE,
    OPTION_LOG,
    OPTION_BUILD_OPTIONS,
    OPTION_TRANSPORT,
    OPTION_GPU_AWARE_MPI,
    OPTION_COUNT
} option_id;

typedef struct {
    char choices[OPTION_COUNT][16]; /* for options with a list of values; empty for the default */
    char *strings[OPTION_COUNT];    /* for the others; NULL for the default */
} options;

/* Reads the string, which may be NULL, and then the SKL_ variables of the options that it has not
 * set. It goes on past a bad option and reports the first, so that `errors` is known even then.
 * Call options_free in either case. */
skl_status options_parse(const char *string, options *parsed);
void options_free(options *parsed);

/* Values are valid and never NULL; those without a default are empty. */
const char *options_get(const options *parsed, option_id id);
bool options_is(const options *parsed, option_id id, const char *value);
uint64_t options_number(const options *parsed, option_id id);

/* OPTION_COUNT if there is none of that name. */
option_id options_find(const char *name);

/* Prints a warning for each SKL_ variable in the environment that is no option. */
void options_warn_of_environment(void);

#endif
