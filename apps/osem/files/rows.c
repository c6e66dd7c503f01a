#include "rows.h"

#include "fields.h"
#include "lines.h"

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

static bool read_number(const field_list *fields, int place, double *number)
{
    const char *text = fields->text[place];
    if (!*text)
        return FAIL("a value is missing");
    return text_to_number(text, fields->decimal_comma, number) ||
           FAIL("\"%.40s\" is not a number", text);
}

static bool refuse_count(const field_list *fields, int min, int max)
{
    double unused;
    for (int place = 0; place < fields->count; place++)
        if (*fields->text[place] && !read_number(fields, place, &unused))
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
        int place = table->choice.place[role];
        values[role] = 0;
        if (place >= 0 && !read_number(fields, place, &values[role]))
            return false;
        values[role] *= table->choice.to_mm[role];
    }
    return true;
}

typedef struct {
    const row_table *table;
    row_visitor *visit;
    void *state;
} reading;

static bool take_row(void *state, char *line, uint64_t offset)
{
    (void)offset;
    const reading *rows = state;
    field_list fields;
    double values[TITLES_MAX_WANTED];
    split(rows->table, line, &fields);
    if (fields.filled == 0)
        return true;
    if (!read_values(rows->table, &fields, values))
        return false;
    for (int role = 0; role < rows->table->wanted->count; role++)
        if (!(fabs(values[role]) <= FLT_MAX))
            return FAIL("value %d is not finite", rows->table->choice.place[role] + 1);
    return rows->visit(rows->state, values);
}

bool rows_visit(const input *file, const row_table *table, uint64_t begin, uint64_t end,
                row_visitor *visit, void *state)
{
    reading rows = {table, visit, state};
    return lines_visit(file, begin > table->start ? begin : table->start, end, take_row, &rows);
}

/* ---- Finding the titles and the first data row ------------------------------------------ */

typedef struct {
    row_table *table; /* has no columns until the first data row is found */

    /* The last title row, as cells between separators and as words. A reading that names the
     * wanted columns has columns; one that does not has none. */
    row_table by_cells, by_words;
    bool may_be_prose;       /* it has several other words, and no separators */
    uint64_t title_line_end; /* its offset plus 1, and likewise below; 0 for none */
    uint64_t unknown_title_end;
    const char *missing_column; /* from a title row whose every word is a wanted name */

    /* The row with the most numbers explains best why there is no data row. */
    int nearest_count;
    uint64_t nearest_offset;
    char nearest_fault[256];

    char copy[LINES_MAX_LENGTH];
    field_list fields;
} search;

/* Splitting changes a line, and each one is tried in several ways. */
static char *copy_of(search *self, const char *line)
{
    return memcpy(self->copy, line, strlen(line) + 1);
}

static bool fits(search *self, const row_table *layout, const char *line)
{
    double values[TITLES_MAX_WANTED];
    split(layout, copy_of(self, line), &self->fields);
    if (!read_values(layout, &self->fields, values))
        return false;
    *self->table = *layout;
    return true;
}

/* A title row's other words may be prose, as in "# x1 y1 z1 x2 y2 z2 of each event". */
static row_table without_other_words(const row_table *titled)
{
    row_table layout = *titled;
    layout.columns = titled->choice.found;
    for (int role = 0; role < titled->wanted->count; role++) {
        int place = titled->choice.place[role], before = 0;
        for (int other = 0; other < titled->wanted->count; other++)
            before += titled->choice.place[other] >= 0 && titled->choice.place[other] < place;
        layout.choice.place[role] = place < 0 ? -1 : before;
    }
    return layout;
}

static bool is_data_row(search *self, const char *line)
{
    const wanted_columns *wanted = self->table->wanted;
    if (self->by_cells.columns > 0) {
        bool fitted = fits(self, &self->by_cells, line);
        if (fitted || self->fields.count == self->by_cells.columns)
            return fitted;
    }
    if (self->by_words.columns > 0) {
        row_table names_alone = without_other_words(&self->by_words);
        if ((self->may_be_prose && fits(self, &names_alone, line)) ||
            fits(self, &self->by_words, line))
            return true;
    }

    /* Titles that do not fit the rows are passed over, with a warning. But the rows must not be
     * short of the wanted columns that the titles name. */
    fields_of_row(copy_of(self, line), &self->fields);
    int count = self->fields.count, min = wanted->count - (wanted->optional >= 0);
    int titled = self->by_words.columns > 0 ? self->by_words.choice.found : 0;
    if (count < min || count > wanted->count || count < titled || count == self->by_words.columns)
        return titled == 0 && refuse_count(&self->fields, min, wanted->count);
    row_table untitled = {wanted, .columns = count, .choice = titles_assume(wanted, count)};
    if (!fits(self, &untitled, line))
        return false;
    if (self->title_line_end > 0)
        self->unknown_title_end = self->title_line_end;
    return true;
}

/* Names of columns are short, or have digits or underscores, or have separators between them. */
static bool looks_like_titles(const search *self, const char *line, int known)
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

/* A row of units may stand under the titles. */
static bool follow_units(search *self, row_table *titled, const char *line)
{
    const wanted_columns *wanted = self->table->wanted;
    if (titled->columns == 0)
        return false;
    split(titled, copy_of(self, line + (*line == '#')), &self->fields);
    column_choice choice = titled->choice;
    for (int role = wanted->first_length; role < wanted->count; role++) {
        if (choice.place[role] >= self->fields.count)
            return false;
        choice.to_mm[role] = titles_unit(self->fields.text[choice.place[role]]);
        if (choice.to_mm[role] == 0)
            return false;
    }
    titled->choice = choice;
    return true;
}

static void consider_as_titles(search *self, const char *line, uint64_t offset)
{
    const wanted_columns *wanted = self->table->wanted;
    field_list *fields = &self->fields;
    bool has_units = follow_units(self, &self->by_cells, line);
    if (follow_units(self, &self->by_words, line) || has_units)
        return;

    /* Cells matter only if some are not wanted, as those may be empty or hold spaces. */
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
        self->title_line_end = offset + 1;
        self->unknown_title_end = 0;
        self->missing_column = NULL;
    } else if (self->title_line_end == 0 && looks_like_titles(self, line, by_words.choice.found)) {
        self->unknown_title_end = offset + 1;
        if (by_words.choice.found == fields->count && wanted->optional >= 0 &&
            fields->count == wanted->count - 1)
            self->missing_column = titles_missing(wanted, &by_words.choice);
    }
}

static bool consider(void *state, char *line, uint64_t offset)
{
    search *self = state;
    if (self->table->columns > 0)
        return true;
    if (is_data_row(self, line)) {
        self->table->start = offset;
        return true;
    }

    int numbers = 0;
    double unused;
    fields_of_row(copy_of(self, line + strspn(line, "# \t")), &self->fields);
    for (int k = 0; k < self->fields.count; k++)
        numbers += text_to_number(self->fields.text[k], self->fields.decimal_comma, &unused);
    if (numbers > self->nearest_count && line[strspn(line, " \t")] != '#') {
        self->nearest_count = numbers;
        self->nearest_offset = offset;
        (void)snprintf(self->nearest_fault, sizeof self->nearest_fault, "%s", failure_message());
    }
    if (numbers == 0 || 4 * numbers < self->fields.count)
        consider_as_titles(self, line, offset);
    return true;
}

bool rows_find(const input *file, const wanted_columns *wanted, row_table *table)
{
    *table = (row_table){.wanted = wanted};
    search self = {.table = table};
    bool ok = lines_visit(file, 0, MAX_TITLE_BYTES, consider, &self);
    if (table->columns == 0 && !ok)
        return false;
    if (table->columns == 0 && self.nearest_count == 0)
        return FAIL("%s has no row of numbers", file->path);
    if (table->columns == 0)
        return FAIL("%s has no data row%s; line %" PRIu64 ": %s", file->path,
                    self.title_line_end > 0 ? " that fits its titles" : "",
                    lines_number_at(file, self.nearest_offset), self.nearest_fault);
    if (self.missing_column && table->columns < wanted->count)
        return FAIL("%s has no column \"%s\"", file->path, self.missing_column);
    if (2 * self.nearest_count >= table->choice.found)
        table->skipped.damaged_row = lines_number_at(file, self.nearest_offset);
    if (self.unknown_title_end > 0)
        table->skipped.unknown_title = lines_number_at(file, self.unknown_title_end - 1);
    return true;
}
