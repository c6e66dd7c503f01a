/* A .npy file has six magic bytes, two of version, the header's length, the header, and then the
 * array's values. The length has two bytes in version 1, and four in later ones. */
#include "npy.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static const char magic[6] = "\x93NUMPY";
static const char blanks[] = " \t\r\n";

enum { MAX_HEADER = 65535 };

bool npy_recognise(const input *file)
{
    return input_starts_with(file, magic, sizeof magic);
}

/* The header is a Python dictionary of three keys whose values hold no key's name, so a plain
 * search finds each. Gives the text after the key's colon, or an empty one. */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" \t");
    return *at == ':' ? at + 1 + strspn(at + 1, blanks) : "";
}

static bool parse_type(const char *value, npy_array *array)
{
    size_t length = *value == '\'' || *value == '"' ? strcspn(value + 1, "'\"") : 0;
    if (length == 0)
        return FAIL("its header has no type");
    if (length == 3 && strchr("<>|=", value[1])) {
        array->swapped = value[1] == '>';
        array->type = (number_type){.kind = value[2], .size = (size_t)(value[3] - '0')};
    }
    return number_type_is_known(array->type) ||
           FAIL("its type is %.*s; save float32, float64 or integers", (int)length, value + 1);
}

static bool parse_shape(const char *value, npy_array *array)
{
    if (*value++ != '(')
        return FAIL("its header has no shape");
    array->shape[0] = array->shape[1] = array->shape[2] = 1;
    for (value += strspn(value, blanks); *value != ')'; array->dimensions++) {
        if (*value < '0' || *value > '9')
            return FAIL("its header has no shape");
        if (array->dimensions == 3)
            return FAIL("it has more than 3 dimensions");
        char *end = NULL;
        errno = 0;
        array->shape[array->dimensions] = strtoull(value, &end, 10);
        if (errno != 0)
            return FAIL("its shape is too large");
        value = end + strspn(end, "L, \t\r\n");
    }
    return array->dimensions > 0 || FAIL("it holds a single number, not an array");
}

static bool parse_header(char *header, const wanted_columns *wanted, npy_array *array)
{
    /* Fields come first, as their names could be taken for the other keys. */
    const char *type = find_value(header, "descr");
    if (*type == '[') {
        if (!npy_parse_fields(header + (type - header), wanted, array) ||
            !parse_shape(find_value(header, "shape"), array))
            return false;
        if (array->shape[1] != 1 || array->shape[2] != 1)
            return FAIL("it has named fields and more than one dimension");
        array->dimensions = 2;
        array->shape[1] = (uint64_t)wanted->count;
        return true;
    }

    const char *order = find_value(header, "fortran_order");
    array->fortran_order = strncmp(order, "True", 4) == 0;
    if (!array->fortran_order && strncmp(order, "False", 5) != 0)
        return FAIL("its header has no fortran_order");
    return parse_type(type, array) && parse_shape(find_value(header, "shape"), array);
}

static void describe(npy_array *array)
{
    char *at = array->description;
    const char *end = at + sizeof array->description;
    for (int axis = 0; axis < array->dimensions; axis++)
        at += snprintf(at, (size_t)(end - at), "%s%" PRIu64, axis ? " x " : "", array->shape[axis]);
    const char *kind = array->type.kind == 'f' ? "float" : array->type.kind == 'i' ? "int" : "uint";
    (void)snprintf(at, (size_t)(end - at), " %s%zu", kind, 8 * array->type.size);
}

static bool check_size(const input *file, npy_array *array)
{
    uint64_t needed = 0;
    uint64_t present = file->size - array->data_offset;
    array->rows = array->shape[0];
    if (__builtin_mul_overflow(array->shape[1], array->shape[2], &array->columns) ||
        __builtin_mul_overflow(array->rows, array->columns, &needed) ||
        (array->record_size > 0 ? __builtin_mul_overflow(array->rows, array->record_size, &needed)
                                : __builtin_mul_overflow(needed, array->type.size, &needed)))
        return FAIL("%s: its shape, %s, is too large", file->path, array->description);
    return needed == present ||
           FAIL("%s is %s: %s takes %" PRIu64 " bytes, but %" PRIu64 " follow the header",
                file->path, present < needed ? "cut short" : "too long", array->description, needed,
                present);
}

bool npy_read_header(const input *file, const wanted_columns *wanted, npy_array *array)
{
    *array = (npy_array){0};
    uint8_t start[12];
    if (!npy_recognise(file))
        return FAIL("%s is not a NumPy .npy file", file->path);
    if (!input_read(file, 0, sizeof start, start))
        return false;
    if (start[6] < 1 || start[6] > 3)
        return FAIL("%s is a .npy file of version %d; 1 to 3 are known", file->path, start[6]);
    size_t offset = start[6] == 1 ? 10 : 12;
    size_t length = start[6] == 1 ? LOAD(uint16_t, start + 8) : LOAD(uint32_t, start + 8);
    if (length > MAX_HEADER)
        return FAIL("%s: its header of %zu bytes is too long", file->path, length);

    char header[MAX_HEADER + 1];
    if (!input_read(file, offset, length, header))
        return false;
    header[length] = '\0';
    if (!parse_header(header, wanted, array))
        return FAIL("%s: %s", file->path, failure_message());
    array->data_offset = offset + length;
    describe(array);
    return check_size(file, array);
}

/* Copies one column of an array in Fortran order into rows in C order. A column is contiguous in
 * such a file. With three dimensions, the columns are stored in another order too. */
static bool gather_column(const input *file, const npy_array *array, uint64_t column,
                          uint64_t first, size_t count, uint8_t *rows)
{
    size_t size = array->type.size;
    uint64_t stored = column / array->shape[2] + column % array->shape[2] * array->shape[1];
    uint64_t offset = array->data_offset + (stored * array->rows + first) * size;
    uint8_t piece[1 << 16];
    for (size_t done = 0; done < count;) {
        size_t length = count - done < sizeof piece / size ? count - done : sizeof piece / size;
        if (!input_read(file, offset + done * size, length * size, piece))
            return false;
        for (size_t k = 0; k < length; k++, done++)
            memcpy(rows + (done * array->columns + column) * size, piece + k * size, size);
    }
    return true;
}

bool npy_read_rows(const input *file, const npy_array *array, uint64_t first, size_t count,
                   void *rows)
{
    assert(first <= array->rows && count <= array->rows - first);
    if (array->record_size > 0)
        return npy_read_fields(file, array, first, count, rows);
    size_t row_size = array->columns * array->type.size;
    if (array->fortran_order) {
        for (uint64_t column = 0; column < array->columns; column++)
            if (!gather_column(file, array, column, first, count, rows))
                return false;
    } else if (!input_read(file, array->data_offset + first * row_size, count * row_size, rows)) {
        return false;
    }
    if (array->swapped)
        numbers_swap_bytes(array->type, rows, count * array->columns);
    return true;
}

bool npy_write_header(output *file, uint64_t rows, unsigned columns)
{
    enum { SIZE = 128, LENGTH = SIZE - 10 };
    char second[16] = "";
    if (columns > 1)
        (void)snprintf(second, sizeof second, " %u", columns);
    char dictionary[LENGTH];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRIu64 ",%s), }", rows,
                   second);
    char header[SIZE + 1];
    (void)snprintf(header, sizeof header, "%.6s%c%c%c%c%-*s\n", magic, 1, 0, LENGTH, 0, LENGTH - 1,
                   dictionary);
    return output_write(file, header, SIZE);
}
