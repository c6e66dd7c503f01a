#include "rows.h"

#include "keys.h"
#include "lines.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { MAX_TITLE_BYTES = 1 << 20 };

typedef struct {
    double values[ROWS_MAX_COLUMNS];
    int count;       /* of numbers, which may be more than values holds */
    const char *bad; /* the first field that is not a number; "" for an empty one */
    bool commas_and_spaces;
} row;

static void take_field(char *field, bool decimal_comma, row *parsed)
{
    double number = 0;
    if (!text_to_number(field, decimal_comma, &number))
        parsed->bad = parsed->bad ? parsed->bad : field;
    else if (parsed->count++ < ROWS_MAX_COLUMNS)
        parsed->values[parsed->count - 1] = number;
}

/* Empty cells around the values are a spreadsheet's margins, but one between them is a missing
 * value. Runs of tabs and spaces only align columns. */
static void split(char *line, const char *separator, bool decimal_comma, row *parsed)
{
    bool gap = false;
    for (char *cell = strsep(&line, separator); cell; cell = strsep(&line, separator)) {
        cell = text_trim(cell);
        if (gap && *cell && !parsed->bad)
            parsed->bad = "";
        gap = !*cell && parsed->count > 0;
        parsed->commas_and_spaces |= *separator == ',' && line && strchr(cell, ' ');
        for (char *field = strsep(&cell, " \t"); field; field = strsep(&cell, " \t")) {
            field = text_trim(field);
            if (*field)
                take_field(field, decimal_comma, parsed);
        }
    }
}

static row parse(char *line)
{
    row parsed = {0};
    line[strcspn(line, "#")] = '\0';
    bool quoted = strchr(line, '"') != NULL;
    for (char *at = line; quoted && *at; at++) {
        /* A comma within quotation marks separates nothing, so it is a decimal mark. */
        char *close = *at == '"' ? strchr(at + 1, '"') : NULL;
        for (; close && at < close; at++)
            *at = (char)(*at == ',' ? '.' : *at);
    }
    line = text_trim(line);
    if (strpbrk(line, ";|"))
        split(line, ";|", true, &parsed);
    else if (strchr(line, '\t') && !strstr(line, ",\t") && !strstr(line, "\t,"))
        split(line, "", true, &parsed);
    else
        split(line, ",", false, &parsed);
    return parsed;
}

static bool check(const row *parsed, int least, int most)
{
    if (parsed->bad && !*parsed->bad)
        return FAIL("a value is missing");
    if (parsed->bad)
        return FAIL("\"%.40s\" is not a number", parsed->bad);
    if (parsed->count >= least && parsed->count <= most)
        return true;
    const char *hint = parsed->count > most && parsed->commas_and_spaces
                           ? "; with decimal commas, put semicolons or tabs between the values"
                           : "";
    if (least < most)
        return FAIL("expected %d or %d numbers, found %d%s", least, most, parsed->count, hint);
    return FAIL("expected %d numbers, found %d%s", most, parsed->count, hint);
}

typedef struct {
    int least, most;
    row_table *table;

    /* The row with the most numbers explains best why there is no data row. */
    int nearest_count;
    uint64_t nearest_offset;
    char nearest_fault[256];
} search;

static bool consider(void *state, char *line, uint64_t offset)
{
    search *first = state;
    if (first->table->columns > 0)
        return true;
    row parsed = parse(line);
    if (check(&parsed, first->least, first->most)) {
        *first->table = (row_table){.start = offset, .columns = parsed.count};
    } else if (parsed.count > first->nearest_count) {
        first->nearest_count = parsed.count;
        first->nearest_offset = offset;
        (void)snprintf(first->nearest_fault, sizeof first->nearest_fault, "%s", failure_message());
    }
    return true;
}

bool rows_find(const input *file, int least, int most, row_table *table)
{
    *table = (row_table){0};
    search first = {.least = least, .most = most, .table = table};
    bool ok = lines_visit(file, 0, MAX_TITLE_BYTES, consider, &first);
    if (table->columns > 0 && 2 * first.nearest_count >= table->columns)
        table->doubtful_line = lines_number_at(file, first.nearest_offset);
    if (table->columns > 0 || !ok)
        return table->columns > 0;
    if (first.nearest_count == 0)
        return FAIL("%s has no row of numbers", file->path);
    return FAIL("%s has no data row; line %" PRIu64 ": %s", file->path,
                lines_number_at(file, first.nearest_offset), first.nearest_fault);
}

typedef struct {
    const char *const *names;
    int columns;
    int *order;
} naming;

static bool follow_names(void *state, char *line, uint64_t offset)
{
    (void)offset;
    const naming *title = state;
    int order[ROWS_MAX_COLUMNS], count = 0;
    unsigned seen = 0;
    for (char *word = NULL; (word = strsep(&line, " \t,;|#\"'()[]/"));) {
        if (!*word || strcasecmp(word, "mm") == 0)
            continue;
        int name = 0;
        while (title->names[name] && !keys_match(word, title->names[name]))
            name++;
        if (!title->names[name] || seen >> name & 1 || count == title->columns)
            return true;
        seen |= 1U << name;
        order[count++] = name;
    }
    if (count == title->columns)
        memcpy(title->order, order, (size_t)count * sizeof *order);
    return true;
}

bool rows_follow_names(const input *file, const row_table *table, const char *const *names,
                       int *order)
{
    return lines_visit(file, 0, table->start, follow_names,
                       &(naming){names, table->columns, order});
}

typedef struct {
    int columns;
    row_visitor *visit;
    void *state;
} reading;

static bool take_row(void *state, char *line, uint64_t offset)
{
    (void)offset;
    const reading *table = state;
    row parsed = parse(line);
    if (parsed.count == 0 && !parsed.bad)
        return true;
    if (!check(&parsed, table->columns, table->columns))
        return false;
    for (int column = 0; column < table->columns; column++)
        if (!(fabs(parsed.values[column]) <= FLT_MAX))
            return FAIL("value %d is not finite", column + 1);
    return table->visit(table->state, parsed.values);
}

bool rows_visit(const input *file, const row_table *table, uint64_t begin, uint64_t end,
                row_visitor *visit, void *state)
{
    reading rows = {table->columns, visit, state};
    return lines_visit(file, begin > table->start ? begin : table->start, end, take_row, &rows);
}
