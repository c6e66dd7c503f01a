/* rows_find looks at each line in turn, until it has found the first data row. For each it asks:
 *
 *     1. Is it a data row? It is tried against the layouts that the last title row gave, and then
 *        as a row without titles, which has just the wanted columns in their usual order.
 *     2. If not, and it has few numbers, is it a title row, or a row of units under one? A title
 *        row replaces any earlier one.
 *
 * A title row gives up to two layouts. Split *by cells*, at its separator alone, it suits a
 * spreadsheet whose other columns may be empty or hold text. Split *by words*, it suits a
 * comment above the data, whose separators need not be the data's.
 *
 * Once the layout is known, every later row must fit it, and rows_visit needs no other state.
 * That is why any range of the file can be read by itself. */
#include "rows.h"

#include "fields.h"
#include "lines.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MAX_TITLE_BYTES = 1 << 20 };

/* ---- Data rows -------------------------------------------------------------------------- */

static void split(const row_table *table, char *line, field_list *fields)
{
    line[strcspn(line, "#")] = '\0';
    if (table->separator)
        fields_of_cells(line, table->separator, fields);
    else
        fields_of_row(line, fields);
}

static bool read_number(const field_list *fields, int column, double *number)
{
    const char *text = fields->text[column];
    if (!*text)
        return FAIL("a value is missing");
    return text_to_number(text, fields->decimal_comma, number) ||
           FAIL("\"%.40s\" is not a number", text);
}

/* Fails for a row with the wrong number of values. A value that is no number is the better
 * explanation, if there is one. */
static bool refuse_count(const field_list *fields, int min, int max)
{
    double unused;
    for (int column = 0; column < fields->count; column++)
        if (*fields->text[column] && !read_number(fields, column, &unused))
            return false;
    const char *hint = fields->count > max && fields->commas_and_spaces
                           ? "; with decimal commas, put semicolons or tabs between the values"
                           : "";
    if (min < max)
        return FAIL("expected %d or %d numbers, found %d%s", min, max, fields->count, hint);
    return FAIL("expected %d numbers, found %d%s", max, fields->count, hint);
}

static bool read_values(const row_table *table, const field_list *fields, double *values)
{
    if (fields->has_gap)
        return FAIL("a value is missing");
    if (fields->count != table->columns)
        return refuse_count(fields, table->columns, table->columns);
    for (int role = 0; role < table->wanted->count; role++) {
        int column = table->choice.column[role];
        values[role] = 0;
        if (column >= 0 && !read_number(fields, column, &values[role]))
            return false;
        values[role] *= table->choice.to_mm[role];
    }
    return true;
}

typedef struct {
    const row_table *table;
    row_visitor *visit;
    void *state;
} row_visit;

static bool visit_row(void *state, char *line, uint64_t offset)
{
    (void)offset;
    const row_visit *rows = state;
    field_list fields;
    double values[TITLES_MAX_WANTED];
    split(rows->table, line, &fields);
    if (fields.filled == 0)
        return true;
    if (!read_values(rows->table, &fields, values))
        return false;
    for (int role = 0; role < rows->table->wanted->count; role++)
        if (!(fabs(values[role]) <= FLT_MAX))
            return FAIL("value %d is not finite", rows->table->choice.column[role] + 1);
    return rows->visit(rows->state, values);
}

bool rows_visit(const input *file, const row_table *table, uint64_t begin, uint64_t end,
                row_visitor *visit, void *state)
{
    row_visit rows = {table, visit, state};
    return lines_visit(file, begin > table->start ? begin : table->start, end, visit_row, &rows);
}

/* ---- Finding the titles and the first data row ------------------------------------------ */

typedef struct {
    bool exists;
    uint64_t offset;
} line_mark;

typedef struct {
    row_table *table; /* has no columns until the first data row is found */

    /* The layouts that the last title row gave. One that it did not give has no columns. */
    row_table by_cells, by_words;
    bool may_be_prose; /* that row has two or more other words, and gave no layout by cells */
    line_mark title;
    line_mark unknown_title;    /* a row that looks like titles, but cannot be used */
    const char *missing_column; /* the one role that such a row lacks, if it names only roles */

    /* The refused row with the most numbers. It explains best why there is no data row. */
    int best_count;
    uint64_t best_offset;
    char best_fault[256];

    /* The line that is being tried, and its fields. */
    char copy[LINES_MAX_LENGTH];
    field_list fields;
} table_search;

/* Splitting changes a line, and each one is tried in several ways. */
static char *copy_of(table_search *self, const char *line)
{
    assert(strlen(line) < sizeof self->copy);
    return memcpy(self->copy, line, strlen(line) + 1);
}

/* If the line is a data row in this layout, that becomes the table's. */
static bool try_layout(table_search *self, const row_table *layout, const char *line)
{
    double values[TITLES_MAX_WANTED];
    split(layout, copy_of(self, line), &self->fields);
    if (!read_values(layout, &self->fields, values))
        return false;
    *self->table = *layout;
    return true;
}

/* The layout of a title row if only its wanted names are columns. Its other words may be prose,
 * as in "# x1 y1 z1 x2 y2 z2 of each event". */
static row_table without_other_words(const row_table *titled)
{
    row_table layout = *titled;
    layout.columns = titled->choice.found;
    for (int role = 0; role < titled->wanted->count; role++) {
        int column = titled->choice.column[role], before = 0;
        for (int other = 0; other < titled->wanted->count; other++)
            before += titled->choice.column[other] >= 0 && titled->choice.column[other] < column;
        layout.choice.column[role] = column < 0 ? -1 : before;
    }
    return layout;
}

/* If the line is a data row in any layout, that becomes the table's. If not, the failure's
 * message says why. */
static bool try_data_row(table_search *self, const char *line)
{
    const wanted_columns *wanted = self->table->wanted;
    if (self->by_cells.columns > 0) {
        bool fitted = try_layout(self, &self->by_cells, line);
        /* With the right number of cells it is a bad row of this layout, not a row of another. */
        if (fitted || self->fields.count == self->by_cells.columns)
            return fitted;
    }
    if (self->by_words.columns > 0) {
        row_table names_alone = without_other_words(&self->by_words);
        if ((self->may_be_prose && try_layout(self, &names_alone, line)) ||
            try_layout(self, &self->by_words, line))
            return true;
    }

    /* Last, try it without titles; those that do not fit are then passed over with a warning. But
     * it must have all the roles that the titles name. And if it has as many values as they have
     * words, they do fit, and the row is a bad one. */
    fields_of_row(copy_of(self, line), &self->fields);
    int count = self->fields.count, min = wanted->count - (wanted->optional >= 0);
    int titled = self->by_words.columns > 0 ? self->by_words.choice.found : 0;
    if (count < min || count > wanted->count || count < titled || count == self->by_words.columns)
        return titled == 0 && refuse_count(&self->fields, min, wanted->count);
    row_table untitled = {wanted, .columns = count, .choice = titles_assume(wanted, count)};
    if (!try_layout(self, &untitled, line))
        return false;
    if (self->title.exists)
        self->unknown_title = self->title;
    return true;
}

/* Whether a line that does not name all roles is still likely to be a title row, and not prose.
 * `known` is how many it names. Names of columns have separators between them, or are mostly
 * short or have digits or underscores. */
static bool looks_like_titles(const table_search *self, const char *line, int known)
{
    const field_list *words = &self->fields;
    int name_like = 0, wanted = self->table->wanted->count;
    for (int k = 0; k < words->count; k++)
        name_like += strlen(words->text[k]) <= 2 || strpbrk(words->text[k], "0123456789_.");
    char separator = fields_separator(line);
    int cells = 1;
    for (const char *at = line; separator && *at; at++)
        cells += *at == separator;
    int min = wanted - (self->table->wanted->optional >= 0);
    return known >= 3 || (words->count >= min && cells >= min) ||
           (words->count >= min && words->count <= wanted && 2 * name_like > words->count);
}

/* A row of units may stand under the titles. If the line has a unit for each length of the
 * layout, this applies them and returns true. */
static bool apply_unit_row(table_search *self, row_table *titled, const char *line)
{
    const wanted_columns *wanted = self->table->wanted;
    if (titled->columns == 0)
        return false;
    split(titled, copy_of(self, line + (*line == '#')), &self->fields);
    column_choice choice = titled->choice;
    for (int role = wanted->first_length; role < wanted->count; role++) {
        if (choice.column[role] >= self->fields.count)
            return false;
        choice.to_mm[role] = titles_unit(self->fields.text[choice.column[role]]);
        if (choice.to_mm[role] == 0)
            return false;
    }
    titled->choice = choice;
    return true;
}

static void consider_as_titles(table_search *self, const char *line, uint64_t offset)
{
    const wanted_columns *wanted = self->table->wanted;
    field_list *fields = &self->fields;
    bool has_units = apply_unit_row(self, &self->by_cells, line);
    if (apply_unit_row(self, &self->by_words, line) || has_units)
        return;

    /* A layout by cells is needed only if some cells are not wanted, since those may be empty or
     * hold spaces. If the cells are titles, those that are not empty also serve as the words. */
    row_table by_cells = {wanted, .separator = fields_separator(line)},
              by_words = {.wanted = wanted};
    fields_of_cells(copy_of(self, line), by_cells.separator, fields);
    if (titles_choose(wanted, fields->text, fields->count, &by_cells.choice)) {
        by_cells.columns = fields->count > by_cells.choice.found ? fields->count : 0;
        int filled = 0;
        for (int k = 0; k < fields->count; k++)
            if (*fields->text[k])
                fields->text[filled++] = fields->text[k];
        fields->count = filled;
    } else {
        fields_of_words(copy_of(self, line), fields);
    }

    if (titles_choose(wanted, fields->text, fields->count, &by_words.choice)) {
        by_words.columns = fields->count;
        self->may_be_prose = by_cells.columns == 0 && fields->count >= by_words.choice.found + 2;
        self->by_cells = by_cells;
        self->by_words = by_words;
        self->title = (line_mark){true, offset};
        self->unknown_title.exists = false;
        self->missing_column = NULL;
    } else if (!self->title.exists && looks_like_titles(self, line, by_words.choice.found)) {
        self->unknown_title = (line_mark){true, offset};
        /* Without this, a row that lacks a needed column would seem to lack the optional one. */
        if (by_words.choice.found == fields->count && wanted->optional >= 0 &&
            fields->count == wanted->count - 1)
            self->missing_column = titles_missing(wanted, &by_words.choice);
    }
}

static bool consider_line(void *state, char *line, uint64_t offset)
{
    table_search *self = state;
    if (self->table->columns > 0)
        return true;
    if (try_data_row(self, line)) {
        self->table->start = offset;
        return true;
    }

    int numbers = 0;
    double unused;
    fields_of_row(copy_of(self, line + strspn(line, "# \t")), &self->fields);
    for (int k = 0; k < self->fields.count; k++)
        numbers += text_to_number(self->fields.text[k], self->fields.decimal_comma, &unused);
    if (numbers > self->best_count && line[strspn(line, " \t")] != '#') {
        self->best_count = numbers;
        self->best_offset = offset;
        (void)snprintf(self->best_fault, sizeof self->best_fault, "%s", failure_message());
    }
    if (numbers == 0 || 4 * numbers < self->fields.count)
        consider_as_titles(self, line, offset);
    return true;
}

bool rows_find(const input *file, const wanted_columns *wanted, row_table *table)
{
    *table = (row_table){.wanted = wanted};
    table_search self = {.table = table};
    bool ok = lines_visit(file, 0, MAX_TITLE_BYTES, consider_line, &self);
    if (table->columns == 0 && !ok)
        return false;
    if (table->columns == 0 && self.best_count == 0)
        return FAIL("%s has no row of numbers", file->path);
    if (table->columns == 0)
        return FAIL("%s has no data row%s; line %" PRIu64 ": %s", file->path,
                    self.title.exists ? " that fits its titles" : "",
                    lines_number_at(file, self.best_offset), self.best_fault);
    if (self.missing_column && table->columns < wanted->count)
        return FAIL("%s has no column \"%s\"", file->path, self.missing_column);
    /* A skipped line with at least half of a row's numbers was probably meant as one. */
    if (2 * self.best_count >= table->choice.found)
        table->skipped.damaged_row = lines_number_at(file, self.best_offset);
    if (self.unknown_title.exists)
        table->skipped.unknown_title = lines_number_at(file, self.unknown_title.offset);
    return true;
}
