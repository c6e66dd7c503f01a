#include "resemblance.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LETTERS = 1024, LETTERS_PER_SLIP = 8, MAX_SLIPS = 2 };

/* A text's letters and digits in lower case, as keys are matched. */
typedef struct {
    char at[MAX_LETTERS + 1];
    size_t count;
} letters;

static void find_letters(const char *text, size_t length, letters *found)
{
    found->count = 0;
    for (size_t k = 0; k < length && found->count < MAX_LETTERS; k++)
        if (isalnum((unsigned char)text[k]))
            found->at[found->count++] = (char)tolower((unsigned char)text[k]);
    found->at[found->count] = '\0';
}

/* Whether so many letters that are changed, added or dropped make one text the other. Equal first
 * letters can always be paired, so only the first that differ need each of the three tried. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes MAX_SLIPS deep. */
static bool is_within(const char *one, const char *other, size_t slips)
{
    for (; *one && *one == *other; one++)
        other++;
    if (!*one || !*other)
        return strlen(one) + strlen(other) <= slips;
    return slips > 0 &&
           (is_within(one + 1, other + 1, slips - 1) || is_within(one + 1, other, slips - 1) ||
            is_within(one, other + 1, slips - 1));
}

bool line_resembles_key(const char *line, const char *key)
{
    letters wanted, written, named;
    size_t key_length = strcspn(line, ":=");
    const char *last_colon = strrchr(line, ':');
    find_letters(key, strlen(key), &wanted);
    find_letters(line, key_length, &written);
    if (line[key_length] && strcmp(written.at, wanted.at) == 0)
        return false;

    /* A value may mention a key, so only what stands before a colon counts. */
    find_letters(line, last_colon ? (size_t)(last_colon - line) : key_length, &named);
    size_t slips = wanted.count / LETTERS_PER_SLIP;
    return strstr(named.at, wanted.at) ||
           is_within(written.at, wanted.at, slips < MAX_SLIPS ? slips : MAX_SLIPS);
}
