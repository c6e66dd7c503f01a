#include "resemblance.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LETTERS = 1024, LETTERS_PER_EDIT = 8, MAX_EDITS = 2 };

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

/* Whether the edit distance of two texts is at most `edits`, where an edit changes, adds or
 * drops a letter. Equal first letters can always be paired. So the three kinds of edit need to
 * be tried only at the first difference. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes MAX_EDITS deep. */
static bool is_within_edits(const char *one, const char *other, size_t edits)
{
    for (; *one && *one == *other; one++)
        other++;
    if (!*one || !*other)
        return strlen(one) + strlen(other) <= edits;
    return edits > 0 && (is_within_edits(one + 1, other + 1, edits - 1) ||
                         is_within_edits(one + 1, other, edits - 1) ||
                         is_within_edits(one, other + 1, edits - 1));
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
    size_t edits = wanted.count / LETTERS_PER_EDIT;
    return strstr(named.at, wanted.at) ||
           is_within_edits(written.at, wanted.at, edits < MAX_EDITS ? edits : MAX_EDITS);
}
