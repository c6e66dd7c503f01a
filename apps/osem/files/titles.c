#include "titles.h"

#include "keys.h"

#include <assert.h>
#include <ctype.h>

double titles_unit(const char *text)
{
    static const struct {
        const char *name;
        double millimetres;
    } units[] = {{"mm", 1},    {"cm", 10},    {"m", 1000},   {"um", 0.001},
                 {"in mm", 1}, {"in cm", 10}, {"in m", 1000}};
    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (keys_match(text, units[k].name))
            return units[k].millimetres;
    return 0;
}

/* If the title is the name, perhaps with a unit after it, gives the mm in that unit or else 1.
 * Gives 0 for any other title. The name is in lower case, and the title's punctuation is
 * ignored. */
static double match(const char *title, const char *name, bool is_length)
{
    for (; *name; title++) {
        if (!*title)
            return 0;
        if (!isalnum((unsigned char)*title))
            continue;
        if (tolower((unsigned char)*title) != *name++)
            return 0;
    }
    if (keys_match(title, ""))
        return 1;
    return is_length ? titles_unit(title) : 0;
}

/* Gives each title the first free role of its name, so that "x y z x y z" is two points. Returns
 * false if a name stands more often than it is wanted. */
static bool try_naming(const wanted_columns *wanted, const char *const *names, char *const *titles,
                       int count, column_choice *choice)
{
    assert(wanted->count <= TITLES_MAX_WANTED);
    *choice = (column_choice){.column = {-1, -1, -1, -1, -1, -1}};
    for (int column = 0; column < count; column++) {
        bool named = false, taken = false;
        for (int role = 0; !taken && role < wanted->count; role++) {
            double to_mm = match(titles[column], names[role], role >= wanted->first_length);
            named |= to_mm > 0;
            taken = to_mm > 0 && choice->column[role] < 0;
            if (taken) {
                choice->column[role] = column;
                choice->to_mm[role] = to_mm;
                choice->found++;
            }
        }
        if (named && !taken)
            return false;
    }
    return true;
}

const char *titles_missing(const wanted_columns *wanted, const column_choice *choice)
{
    for (int role = 0; role < wanted->count; role++)
        if (choice->column[role] < 0 && role != wanted->optional)
            return wanted->namings[0][role];
    return NULL;
}

bool titles_choose(const wanted_columns *wanted, char *const *titles, int count,
                   column_choice *choice)
{
    for (int k = 0; wanted->namings[k][0]; k++) {
        column_choice tried;
        bool complete = try_naming(wanted, wanted->namings[k], titles, count, &tried) &&
                        !titles_missing(wanted, &tried);
        if (k == 0 || complete || tried.found > choice->found)
            *choice = tried;
        if (complete)
            return true;
    }
    return false;
}

column_choice titles_assume(const wanted_columns *wanted, int count)
{
    column_choice choice = {0};
    for (int role = 0; role < wanted->count; role++) {
        bool absent = role == wanted->optional && count < wanted->count;
        choice.column[role] = absent ? -1 : choice.found++;
        choice.to_mm[role] = 1;
    }
    return choice;
}
