/* Headers of "key: value" lines, as CASToR and Interfile have them. Keys match in any letter
 * case, spacing and punctuation.
 *
 * Many keys are optional, so a typing error in one would silently give its default. To catch
 * that, a list remembers which keys were looked up in vain, and which lines resemble them.
 * keys_find_damage then reports such a line. */
#ifndef OSEM_KEYS_H
#define OSEM_KEYS_H

#include "input.h"

typedef struct {
    char *key; /* as written */
    char *value;
    bool used; /* it has been looked up */
} key_entry;

/* Any line that is not a comment. */
typedef struct {
    char *text;
    uint64_t offset;
    const char *resembles; /* a key that was looked up in vain; or NULL */
} key_line;

/* A warning of a line that was not used, but is much like a key that the header lacks. */
typedef struct {
    char text[512]; /* empty if there is no such line */
} key_damage;

/* Zeroed, it is empty. */
typedef struct {
    const char *path; /* the input's */
    key_entry *entries;
    size_t count;
    key_line *lines;
    size_t line_count;
    const char *const *wanted; /* NULL unless the header is Interfile */
} key_list;

/* A key that stands twice with different values is a failure. Free the list either way. */
bool keys_read(const input *file, key_list *list);
/* The same for an Interfile header, in which ';' starts a comment. Only the wanted keys, which end
 * with NULL, are kept: scanners repeat others with new values. */
bool keys_read_interfile(const input *file, const char *const *wanted, key_list *list);
void keys_free(key_list *list);

/* Whether file is such a header and has this key. */
bool keys_recognise(const input *file, const char *key);

/* Whether two texts have the same letters and digits, in any letter case. */
bool keys_match(const char *one, const char *other);

/* Call this after the keys have been looked up. The strings that they were looked up by must
 * still exist. */
key_damage keys_find_damage(const key_list *list, const input *file);

/* A key's value, or NULL if the key is absent or has no value. keys_require makes that a
 * failure. Every lookup is noted in the list, for keys_find_damage. */
const char *keys_text(key_list *list, const char *key);
bool keys_require(key_list *list, const char *key);

/* These leave the value as it was if the key is absent. Numbers are finite; a single one may have
 * a decimal comma, and several are separated by commas, and may stand in braces. */
bool keys_number(key_list *list, const char *key, double *value);
bool keys_numbers(key_list *list, const char *key, size_t count, double *values);
bool keys_count(key_list *list, const char *key, uint64_t max, uint64_t *value);
bool keys_flag(key_list *list, const char *key, bool *value);

#endif
