#include "base/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

typedef enum { ANY_TEXT, CHOICE, NUMBER, NUMBER_LIST } value_form;

typedef struct {
    const char *name, *variable, *default_value;
    value_form form;
    const char *accepted; /* the choices, or for numbers a description */
    const char *help;
} option;

static const option table[OPTION_COUNT] = {
    [OPTION_DEVICE_TYPE] =
        {"device_type", "SKL_DEVICE_TYPE", "auto", CHOICE, "auto, gpu, cpu, all",
         "auto, gpu, cpu or all; auto takes a node's discrete GPUs, else its integrated ones, "
         "else its CPU devices"},
    [OPTION_DEVICES] =
        {"devices", "SKL_DEVICES", "", NUMBER_LIST, "indices such as 0,2",
         "this rank's devices by index, such as 0,2, in place of automatic placement"},
    [OPTION_DEVICES_PER_RANK] = {"devices_per_rank", "SKL_DEVICES_PER_RANK", "0", NUMBER,
                                 "a whole number",
                                 "the most devices that a rank drives; 0 sets no cap"},
    [OPTION_BIND] =
        {"bind", "SKL_BIND", "auto", CHOICE, "auto, on, off",
         "auto, on or off: bind a rank near its devices; auto does if Skelter started MPI, the "
         "launcher left the rank unbound, and it keeps its share of the CPUs"},
    [OPTION_TOPOLOGY] = {"topology", "SKL_TOPOLOGY", "", ANY_TEXT, NULL,
                         "an hwloc XML file to use in place of this machine's topology"},
    [OPTION_TUNING] = {"tuning", "SKL_TUNING", "auto", CHOICE, "auto, cpu, gpu, portable",
                       "auto, cpu, gpu or portable: the shape of kernels; portable is gpu without "
                       "vendor paths or "
                       "look-back"},
    [OPTION_CHUNK] = {"chunk", "SKL_CHUNK", "33554432", NUMBER, "a whole number of bytes",
                      "the bytes that a device sends in one round of an exchange; between GPUs, "
                      "eight times that"},
    [OPTION_SHARED_MEMORY] = {"shared_memory", "SKL_SHARED_MEMORY", "on", CHOICE, "on, off",
                              "on or off: off means transport=mpi"},
    [OPTION_CACHE_DIR] =
        {"cache_dir", "SKL_CACHE_DIR", "", ANY_TEXT, NULL,
         "where built kernels are kept, or none; by default $XDG_CACHE_HOME/skelter"},
    [OPTION_ERRORS] =
        {"errors", "SKL_ERRORS", "abort", CHOICE, "abort, return, defer",
         "abort prints an error once and ends the job; return leaves it to the program; defer does "
         "too, but reports one rank's failure only at the next reduce, read or wait"},
    [OPTION_CHECK] = {"check", "SKL_CHECK", "off", CHOICE, "on, off",
                      "on or off: verify that ranks make the same calls, and that stencils keep to "
                      "their radius"},
    [OPTION_TRACE] = {"trace", "SKL_TRACE", "", ANY_TEXT, NULL,
                      "a file for a timeline of all ranks, which Perfetto opens"},
    [OPTION_LOG] =
        {"log", "SKL_LOG", "warn", CHOICE, "quiet, warn, info",
         "quiet, warn or info: warn prints warnings, and info also tells of devices and builds"},
    [OPTION_BUILD_OPTIONS] = {"build_options", "SKL_BUILD_OPTIONS", "", ANY_TEXT, NULL,
                              "compiler options for the program's functions, such as -I folder, -D "
                              "name=value or -cl-..."},
    [OPTION_TRANSPORT] =
        {"transport", "SKL_TRANSPORT", "auto", CHOICE, "auto, peer, host, mpi",
         "auto, peer, host or mpi: the best way that data may take between the devices of a node"},
    [OPTION_GPU_AWARE_MPI] =
        {"gpu_aware_mpi", "SKL_GPU_AWARE_MPI", "auto", CHOICE, "auto, off",
         "auto or off: auto gives device memory to an MPI that says that it is CUDA-aware"},
};

static const char spaces[] = " \t\r\n";
static const char digits[] = "0123456789";

static option_id find(const char *name, size_t length)
{
    option_id id = 0;
    while (id < OPTION_COUNT &&
           (strlen(table[id].name) != length || strncmp(table[id].name, name, length) != 0))
        id++;
    return id;
}

option_id options_find(const char *name)
{
    return name ? find(name, strlen(name)) : OPTION_COUNT;
}

static bool is_choice(const char *choices, const char *value, size_t value_length)
{
    while (*choices) {
        size_t length = strcspn(choices, ",");
        if (value_length == length && strncmp(choices, value, length) == 0)
            return true;
        choices += length;
        choices += strspn(choices, ", ");
    }
    return false;
}

/* The limits on digits keep a number within 64 bits, and an index within an int. */
static bool is_number(const char *value)
{
    size_t length = strspn(value, digits);
    return length > 0 && length <= 18 && value[length] == '\0';
}

static bool is_number_list(const char *value)
{
    for (;; value++) {
        size_t length = strspn(value, digits);
        if (length == 0 || length > 9)
            return false;
        value += length;
        if (*value != ',')
            return *value == '\0';
    }
}

static bool is_valid(option_id id, const char *value)
{
    switch (table[id].form) {
    case NUMBER:
        return is_number(value) && (id != OPTION_CHUNK || strtoull(value, NULL, 10) > 0);
    case NUMBER_LIST:
        return !*value || is_number_list(value);
    default:
        return true;
    }
}

static skl_status refuse(option_id id, const char *origin, const char *value, size_t length)
{
    return FAIL(SKL_ERR_ARGUMENT, "option %s cannot be \"%.*s\"; it takes %s%s", origin,
                (int)length, value, table[id].accepted, id == OPTION_CHUNK ? " above 0" : "");
}

/* `origin` is the key or the variable that gave the value, for the message. */
static skl_status set(options *parsed, option_id id, const char *origin, const char *value,
                      size_t length)
{
    /* A choice is stored without allocating, so that errors=return takes effect even when memory
     * has run out. */
    if (table[id].form == CHOICE) {
        if (!is_choice(table[id].accepted, value, length))
            return refuse(id, origin, value, length);
        (void)snprintf(parsed->choices[id], sizeof parsed->choices[id], "%.*s", (int)length, value);
        return SKL_OK;
    }
    char *copy;
    RETURN_IF_ERROR(string_copy(value, length, &copy));
    if (!is_valid(id, copy)) {
        free(copy);
        return refuse(id, origin, value, length);
    }
    free(parsed->strings[id]);
    parsed->strings[id] = copy;
    return SKL_OK;
}

static skl_status unknown_key(const char *key, size_t length)
{
    message_set("unknown option \"%.*s\"; the options are", (int)length, key);
    for (option_id id = 0; id < OPTION_COUNT; id++)
        message_set("%s%s %s", message_buffer(), id > 0 ? "," : "", table[id].name);
    return SKL_ERR_ARGUMENT;
}

/* Reads one key=value, whose value may stand in quotes, and moves the cursor past it. */
static skl_status parse_pair(const char **cursor, options *parsed)
{
    const char *key = *cursor;
    size_t key_length = strcspn(key, "= \t\r\n");
    *cursor += key_length;
    if (**cursor != '=')
        return FAIL(SKL_ERR_ARGUMENT, "option \"%.*s\" has no value; write key=value",
                    (int)key_length, key);

    const char *value = *cursor + 1;
    const char *end;
    if (*value == '"' || *value == '\'') {
        char quote = *value++;
        end = strchrnul(value, quote);
        *cursor = *end ? end + 1 : end;
        if (!*end)
            return FAIL(SKL_ERR_ARGUMENT, "the quotes of option \"%.*s\" are not closed",
                        (int)key_length, key);
    } else {
        end = value + strcspn(value, spaces);
        *cursor = end;
    }

    option_id id = find(key, key_length);
    if (id == OPTION_COUNT)
        return unknown_key(key, key_length);
    return set(parsed, id, table[id].name, value, (size_t)(end - value));
}

static void keep_first(skl_status status, skl_status *first, char *first_message)
{
    if (status != SKL_OK && *first == SKL_OK) {
        *first = status;
        memcpy(first_message, message_buffer(), MESSAGE_CAPACITY);
    }
}

skl_status options_parse(const char *string, options *parsed)
{
    skl_status first = SKL_OK;
    char first_message[MESSAGE_CAPACITY];
    *parsed = (options){0};

    const char *cursor = string ? string : "";
    for (cursor += strspn(cursor, spaces); *cursor; cursor += strspn(cursor, spaces))
        keep_first(parse_pair(&cursor, parsed), &first, first_message);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const char *value = getenv(table[id].variable);
        bool is_set = parsed->strings[id] || *parsed->choices[id];
        if (!is_set && value && *value)
            keep_first(set(parsed, id, table[id].variable, value, strlen(value)), &first,
                       first_message);
    }
    return first == SKL_OK ? SKL_OK : FAIL(first, "%s", first_message);
}

void options_free(options *parsed)
{
    for (option_id id = 0; id < OPTION_COUNT; id++)
        free(parsed->strings[id]);
    *parsed = (options){0};
}

const char *options_get(const options *parsed, option_id id)
{
    if (*parsed->choices[id])
        return parsed->choices[id];
    return parsed->strings[id] ? parsed->strings[id] : table[id].default_value;
}

bool options_is(const options *parsed, option_id id, const char *value)
{
    return strcmp(options_get(parsed, id), value) == 0;
}

uint64_t options_number(const options *parsed, option_id id)
{
    return strtoull(options_get(parsed, id), NULL, 10);
}

void options_warn_of_environment(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        bool known = strncmp(*entry, "SKL_", 4) != 0;
        for (option_id id = 0; id < OPTION_COUNT && !known; id++)
            known = strlen(table[id].variable) == length &&
                    strncmp(table[id].variable, *entry, length) == 0;
        if (!known)
            (void)fprintf(stderr, "skelter: warning: %.*s is not an option, and is ignored\n",
                          (int)length, *entry);
    }
}

const char *skl_option_name(int index)
{
    return index >= 0 && index < OPTION_COUNT ? table[index].name : NULL;
}

const char *skl_option_default(const char *name)
{
    option_id id = options_find(name);
    return id < OPTION_COUNT ? table[id].default_value : NULL;
}

const char *skl_option_help(const char *name)
{
    option_id id = options_find(name);
    return id < OPTION_COUNT ? table[id].help : NULL;
}
