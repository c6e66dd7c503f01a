#include "fields.h"

#include "lines.h"

static void clear(field_list *fields, char separator)
{
    fields->count = fields->filled = 0;
    fields->has_gap = fields->commas_and_spaces = false;
    fields->decimal_comma = separator && separator != ',';
}

static void append(field_list *fields, char *text)
{
    if (fields->count < TITLES_MAX_COLUMNS) {
        fields->text[fields->count++] = text;
        fields->filled += *text != '\0';
    }
}

/* A comma within quotation marks separates nothing, so it is a decimal mark. */
static void replace_quoted_commas(char *line)
{
    for (char *open = strchr(line, '"'), *close; open && (close = strchr(open + 1, '"'));
         open = strchr(close + 1, '"'))
        for (char *at = open; at < close; at++)
            if (*at == ',')
                *at = '.';
}

char fields_separator(const char *line)
{
    const char *strong = strpbrk(line, ";|");
    if (strong)
        return *strong;
    if (strchr(line, '\t') && !strstr(line, ",\t") && !strstr(line, "\t,"))
        return '\t';
    return strchr(line, ',') ? ',' : '\0';
}

/* Empty cells around the values are a spreadsheet's margins, but one between them is a missing
 * value. Runs of tabs and spaces only align columns. */
void fields_of_row(char *line, field_list *fields)
{
    line[strcspn(line, "#")] = '\0';
    replace_quoted_commas(line);
    line = text_trim(line);
    char separator = fields_separator(line);
    const char *separators = separator == ',' ? "," : ";|";
    clear(fields, separator);
    bool follows_empty_cell = false;
    for (char *cell = strsep(&line, separators); cell; cell = strsep(&line, separators)) {
        cell = text_trim(cell);
        fields->has_gap |= follows_empty_cell && *cell;
        follows_empty_cell = !*cell && fields->count > 0;
        fields->commas_and_spaces |= separator == ',' && line && strchr(cell, ' ');
        for (char *field = strsep(&cell, " \t"); field; field = strsep(&cell, " \t")) {
            field = text_trim(field);
            if (*field)
                append(fields, field);
        }
    }
}

void fields_of_cells(char *line, char separator, field_list *fields)
{
    const char separators[] = {separator, '\0'};
    replace_quoted_commas(line);
    clear(fields, separator);
    for (char *cell = strsep(&line, separators); cell; cell = strsep(&line, separators))
        append(fields, text_trim(cell));
}

void fields_of_words(char *line, field_list *fields)
{
    clear(fields, '\0');
    for (char *word = NULL; (word = strsep(&line, " \t,;|#%\"'()[]/"));) {
        if (!*word || strcmp(word, "in") == 0)
            continue;
        char *last = fields->count > 0 ? fields->text[fields->count - 1] : NULL;
        if (word[strlen(word) - 1] == ':' && fields->count < 3)
            clear(fields, '\0'); /* all so far was a label */
        else if (last && titles_unit(word) > 0)
            memmove(last + strlen(last), word, strlen(word) + 1); /* "x" "cm" becomes "xcm" */
        else
            append(fields, word);
    }
}
