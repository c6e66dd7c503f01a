/* Structured NumPy arrays. Their header lists fields as [('name', '<f4'), ('other', '|S8', (3,))],
 * which lie one after another in each record. */
#include "npy.h"

#include <assert.h>
#include <stdlib.h>

enum { MAX_RECORD_SIZE = 1 << 16 };

static const char punctuation[] = ", \t\r\n";

typedef struct {
    char *names[TITLES_MAX_COLUMNS];
    npy_field fields[TITLES_MAX_COLUMNS]; /* one that is no single number has a zeroed type */
    int count;
} field_table;

/* Ends a quoted string in place and moves past it; NULL if there is none. */
static char *read_string(char **at)
{
    char *open = *at + strspn(*at, punctuation);
    char *close = *open == '\'' || *open == '"' ? strchr(open + 1, *open) : NULL;
    if (!close)
        return NULL;
    *close = '\0';
    *at = close + 1 + strspn(close + 1, punctuation);
    return open + 1;
}

/* The number of elements in a field's shape, if it has one. */
static double read_shape(char **at)
{
    double elements = 1;
    if (**at != '(')
        return elements;
    for (++*at; **at >= '0' && **at <= '9'; *at += strspn(*at, punctuation))
        elements *= (double)strtoull(*at, at, 10);
    *at += **at == ')';
    return elements;
}

/* Reads one ('name', 'type', shape) from its opening parenthesis, and adds its bytes to the
 * record's. */
static bool read_field(char **at, field_table *table, size_t *record_size)
{
    ++*at;
    char *name = read_string(at);
    const char *type = name ? read_string(at) : NULL;
    if (!type || strlen(type) < 3 || table->count == TITLES_MAX_COLUMNS)
        return FAIL("its named fields are nested, hold objects, or are more than %d",
                    TITLES_MAX_COLUMNS);
    double elements = read_shape(at);
    size_t size = strtoul(type + 2, NULL, 10);
    double bytes = elements * (double)size * (type[1] == 'U' ? 4 : 1);
    if (**at != ')' || !(bytes + (double)*record_size <= MAX_RECORD_SIZE))
        return FAIL("its field %s is too large or has no shape", name);
    ++*at;
    table->names[table->count] = name;
    table->fields[table->count++] = (npy_field){
        .type = elements == 1 ? (number_type){type[1], size} : (number_type){0},
        .swapped = type[0] == '>',
        .offset = *record_size,
    };
    *record_size += (size_t)bytes;
    return true;
}

bool npy_parse_fields(char *list, const wanted_columns *wanted, npy_array *array)
{
    if (!wanted)
        return FAIL("it has named fields; save a plain array of numbers");
    field_table table = {0};
    char *at = list + 1;
    while (*(at += strspn(at, punctuation)) == '(')
        if (!read_field(&at, &table, &array->record_size))
            return false;

    column_choice choice;
    if (!titles_choose(wanted, table.names, table.count, &choice)) {
        const char *missing = titles_missing(wanted, &choice);
        return missing ? FAIL("none of its named fields is %s", missing)
                       : FAIL("two of its named fields mean the same");
    }
    for (int role = 0; role < wanted->count; role++) {
        array->fields[role] = table.fields[choice.column[role]];
        array->fields[role].to_mm = choice.to_mm[role];
        if (!number_type_is_known(array->fields[role].type))
            return FAIL("its field %s is not a float32, a float64 or an integer",
                        table.names[choice.column[role]]);
    }
    array->type = (number_type){'f', sizeof(double)};
    memset(list, ' ', (size_t)(at - list));
    return true;
}

bool npy_read_fields(const input *file, const npy_array *array, uint64_t first, size_t count,
                     double *rows)
{
    assert(array->record_size > 0 && array->record_size <= MAX_RECORD_SIZE);
    uint8_t piece[MAX_RECORD_SIZE];
    size_t size = array->record_size, capacity = sizeof piece / size;
    for (size_t done = 0; done < count; done += capacity) {
        size_t length = count - done < capacity ? count - done : capacity;
        if (!input_read(file, array->data_offset + (first + done) * size, length * size, piece))
            return false;
        for (uint8_t *record = piece; record < piece + length * size; record += size) {
            for (const npy_field *field = array->fields; field < array->fields + array->columns;
                 field++) {
                if (field->swapped)
                    numbers_swap_bytes(field->type, record + field->offset, 1);
                *rows++ = field->to_mm * number_at(field->type, record + field->offset, 0);
            }
        }
    }
    return true;
}
