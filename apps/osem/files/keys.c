#include "keys.h"

#include "lines.h"
#include "resemblance.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_HEADER_BYTES = 1 << 20, MAX_KEYS = 1024, MAX_KEPT_LENGTH = 1024 };

bool keys_match(const char *one, const char *other)
{
    for (;; one++, other++) {
        while (*one && !isalnum((unsigned char)*one))
            one++;
        while (*other && !isalnum((unsigned char)*other))
            other++;
        if (!*one || tolower((unsigned char)*one) != tolower((unsigned char)*other))
            return !*one && !*other;
    }
}

static key_entry *find(const key_list *list, const char *key)
{
    for (size_t k = 0; k < list->count; k++)
        if (keys_match(list->entries[k].key, key))
            return &list->entries[k];
    return NULL;
}

/* A '#' starts a comment after a blank or a number. Within any other word it is part of a file's
 * name. */
static void remove_comment(char *value)
{
    for (char *at = strchr(value, '#'); at; at = strchr(at + 1, '#')) {
        if (strspn(value, " \t+-.,0123456789") == (size_t)(at - value) ||
            isspace((unsigned char)at[-1])) {
            *at = '\0';
            return;
        }
    }
}

static bool is_wanted(const key_list *list, const char *key)
{
    for (const char *const *wanted = list->wanted; wanted && *wanted; wanted++)
        if (keys_match(key, *wanted))
            return true;
    return !list->wanted;
}

/* Keeps a copy of a line that is no comment, for keys_find_damage. */
static bool keep_line(key_list *list, const char *line, uint64_t offset)
{
    line += strspn(line, " \t");
    if (*line == '#' || *line == ';' || *line == '\0' || list->line_count == MAX_KEYS)
        return true;
    key_line *kept = &list->lines[list->line_count++];
    *kept = (key_line){.text = strndup(line, MAX_KEPT_LENGTH), .offset = offset};
    return kept->text || FAIL("out of memory");
}

/* The key ends at ":", ":=" or "=". A line without any of those is no error, and gives no entry. */
static bool parse_line(void *state, char *line, uint64_t offset)
{
    key_list *list = state;
    if (list->wanted)
        line[strcspn(line, ";")] = '\0';
    if (!keep_line(list, line, offset))
        return false;
    char *value = line + strcspn(line, ":=#");
    if (*value == '\0' || *value == '#')
        return true;
    *value++ = '\0';
    value += strspn(value, " \t");
    if (*value == '=')
        value++;
    remove_comment(value);
    value = text_trim(value);
    const char *key = text_trim(line);
    if (!*value || keys_match(key, "") || !is_wanted(list, key))
        return true;

    const key_entry *earlier = find(list, key);
    if (earlier)
        return strcmp(earlier->value, value) == 0 ||
               FAIL("\"%s\" is %s, but was %s before", key, value, earlier->value);
    if (list->count == MAX_KEYS)
        return FAIL("there are more than %d keys", MAX_KEYS);
    key_entry *entry = &list->entries[list->count++];
    *entry = (key_entry){.key = strdup(key), .value = strdup(value)};
    return (entry->key && entry->value) || FAIL("out of memory");
}

bool keys_read(const input *file, key_list *list)
{
    return keys_read_interfile(file, NULL, list);
}

bool keys_read_interfile(const input *file, const char *const *wanted, key_list *list)
{
    *list = (key_list){.path = file->path, .wanted = wanted};
    if (file->size > MAX_HEADER_BYTES)
        return FAIL("%s is too large to be a header", file->path);
    list->entries = allocate(MAX_KEYS, sizeof *list->entries, "a header");
    list->lines = allocate(MAX_KEYS, sizeof *list->lines, "a header");
    return list->entries && list->lines && lines_visit(file, 0, file->size, parse_line, list);
}

void keys_free(key_list *list)
{
    for (size_t k = 0; k < list->count; k++) {
        free(list->entries[k].key);
        free(list->entries[k].value);
    }
    for (size_t k = 0; k < list->line_count; k++)
        free(list->lines[k].text);
    free(list->entries);
    free(list->lines);
    *list = (key_list){0};
}

bool keys_recognise(const input *file, const char *key)
{
    key_list list;
    bool found = keys_read(file, &list) && find(&list, key);
    keys_free(&list);
    return found;
}

const char *keys_text(key_list *list, const char *key)
{
    key_entry *entry = find(list, key);
    if (entry) {
        entry->used = true;
        return entry->value;
    }
    for (key_line *line = list->lines; line < list->lines + list->line_count; line++)
        if (line_resembles_key(line->text, key))
            line->resembles = key;
    return NULL;
}

key_damage keys_find_damage(const key_list *list, const input *file)
{
    key_damage damage = {""};
    for (const key_line *line = list->lines; line < list->lines + list->line_count; line++) {
        if (!line->resembles)
            continue;
        char key[MAX_KEPT_LENGTH + 1];
        (void)snprintf(key, sizeof key, "%.*s", (int)strcspn(line->text, ":="), line->text);
        const key_entry *entry = find(list, key);
        if (entry && entry->used) /* the line is another key, which is spelt correctly */
            continue;
        (void)snprintf(damage.text, sizeof damage.text,
                       "%s, line %" PRIu64 " is skipped, but may be a damaged \"%s\", which the "
                       "header lacks; write that key at the start of a line, then \"%s\" and its "
                       "value",
                       list->path, lines_number_at(file, line->offset), line->resembles,
                       list->wanted ? ":=" : ":");
        break;
    }
    return damage;
}

bool keys_require(key_list *list, const char *key)
{
    return keys_text(list, key) || FAIL("%s has no \"%s\"", list->path, key);
}

/* Whether a text is like "1,024", which could be either 1.024 or 1024. */
static bool could_group_thousands(const char *text)
{
    static const char digits[] = "0123456789";
    text += *text == '-' || *text == '+';
    size_t leading = strspn(text, digits);
    return leading >= 1 && leading <= 3 && *text != '0' && text[leading] == ',' &&
           strspn(text + leading + 1, digits) == 3 && text[leading + 4] == '\0';
}

/* Accepts a second point at the end. One of CASToR's own scanners has "72.5.", which CASToR
 * reads as 72.5. */
static bool parse_number(const char *text, double *value)
{
    char shortened[64];
    size_t length = strlen(text);
    assert(length > 0); /* a key without a value has no entry */
    if (length > sizeof shortened || text[length - 1] != '.' ||
        strchr(text, '.') == text + length - 1)
        return text_to_number(text, true, value);
    (void)snprintf(shortened, sizeof shortened, "%.*s", (int)length - 1, text);
    return text_to_number(shortened, false, value);
}

bool keys_number(key_list *list, const char *key, double *value)
{
    const char *text = keys_text(list, key);
    if (!text)
        return true;
    if (could_group_thousands(text))
        return FAIL("%s: \"%s\" is %s, where the comma could mark decimals or thousands; write a "
                    "point or leave it out",
                    list->path, key, text);
    return (parse_number(text, value) && isfinite(*value)) ||
           FAIL("%s: \"%s\" is %s, which is not a number", list->path, key, text);
}

bool keys_numbers(key_list *list, const char *key, size_t count, double *values)
{
    const char *text = keys_text(list, key);
    if (!text || count == 1)
        return keys_number(list, key, values);
    bool has_braces = *text == '{' && text[strlen(text) - 1] == '}';
    size_t margin = has_braces ? 1 : 0;
    const char *rest = text + margin, *end = text + strlen(text) - margin;
    for (size_t k = 0; k < count; k++) {
        char field[64];
        size_t length = strcspn(rest, has_braces ? ",}" : ",");
        (void)snprintf(field, sizeof field, "%.*s", (int)length, rest);
        bool is_last_field = rest + length == end, is_last_value = k == count - 1;
        if (length >= sizeof field || is_last_field != is_last_value ||
            !text_to_number(text_trim(field), false, &values[k]) || !isfinite(values[k]))
            return FAIL("%s: \"%s\" is %s, which is not %zu numbers with commas between them",
                        list->path, key, text, count);
        rest += length + 1;
    }
    return true;
}

bool keys_count(key_list *list, const char *key, uint64_t max, uint64_t *value)
{
    double number = (double)*value;
    if (!keys_number(list, key, &number))
        return false;
    if (number < 0 || number > (double)max || number != floor(number))
        return FAIL("%s: \"%s\" is %s, which is not a whole number from 0 to %" PRIu64, list->path,
                    key, keys_text(list, key), max);
    *value = (uint64_t)number;
    return true;
}

bool keys_flag(key_list *list, const char *key, bool *value)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    const char *text = keys_text(list, key);
    for (size_t k = 0; text && k < sizeof words / sizeof *words; k++) {
        if (strcasecmp(text, words[k]) == 0) {
            *value = k % 2 == 1;
            return true;
        }
    }
    return !text || FAIL("%s: \"%s\" is %s, which is neither 0 nor 1", list->path, key, text);
}
