#include "titles.h"

#include "keys.h"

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

/* The title's mm per unit if it is the name, which is in lower case; otherwise 0. */
static double match(const char *title, const char *name, bool is_length)
{
    for (; *name; title++) {
        if (!*title || (isalnum((unsigned char)*title) && tolower((unsigned char)*title) != *name))
            return 0;
        name += isalnum((unsigned char)*title) != 0;
    }
    return keys_match(title, "") ? 1 : is_length ? titles_unit(title) : 0;
}

/* A title takes the first free column of its name, so "x y z x y z" is two points. Returns false
 * if a name stands more often than it is wanted. */
static bool follow_naming(const wanted_columns *wanted, const char *const *names,
                          char *const *titles, int count, column_choice *choice)
{
    *choice = (column_choice){.place = {-1, -1, -1, -1, -1, -1}};
    for (int place = 0; place < count; place++) {
        bool named = false, taken = false;
        for (int role = 0; !taken && role < wanted->count; role++) {
            double to_mm = match(titles[place], names[role], role >= wanted->first_length);
            named |= to_mm > 0;
            taken = to_mm > 0 && choice->place[role] < 0;
            if (taken) {
                choice->place[role] = place;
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
        if (choice->place[role] < 0 && role != wanted->optional)
            return wanted->namings[0][role];
    return NULL;
}

bool titles_choose(const wanted_columns *wanted, char *const *titles, int count,
                   column_choice *choice)
{
    for (int k = 0; wanted->namings[k][0]; k++) {
        column_choice tried;
        bool complete = follow_naming(wanted, wanted->namings[k], titles, count, &tried) &&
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
        choice.place[role] = absent ? -1 : choice.found++;
        choice.to_mm[role] = 1;
    }
    return choice;
}
