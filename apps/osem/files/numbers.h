/* Binary numbers of the types that NumPy and NIfTI files hold. */
#ifndef OSEM_NUMBERS_H
#define OSEM_NUMBERS_H

#include "input.h"

typedef struct {
    char kind; /* 'f', 'i' or 'u' */
    size_t size;
} number_type;

static inline bool number_type_is_known(number_type type)
{
    bool wide = type.size == 4 || type.size == 8;
    bool integer = type.kind == 'i' || type.kind == 'u';
    return type.kind == 'f' ? wide : integer && (wide || type.size == 1 || type.size == 2);
}

/* Element index of an array in this machine's byte order. */
static inline double number_at(number_type type, const void *array, size_t index)
{
    const uint8_t *at = (const uint8_t *)array + index * type.size;
    bool is_signed = type.kind == 'i';
    if (type.kind == 'f')
        return type.size == 4 ? (double)LOAD(float, at) : LOAD(double, at);
    switch (type.size) {
    case 1:
        return is_signed ? (double)LOAD(int8_t, at) : (double)*at;
    case 2:
        return is_signed ? (double)LOAD(int16_t, at) : (double)LOAD(uint16_t, at);
    case 4:
        return is_signed ? (double)LOAD(int32_t, at) : (double)LOAD(uint32_t, at);
    default:
        return is_signed ? (double)LOAD(int64_t, at) : (double)LOAD(uint64_t, at);
    }
}

static inline void numbers_swap_bytes(number_type type, void *array, size_t count)
{
    uint8_t *number = array;
    for (size_t index = 0; index < count; index++, number += type.size) {
        for (size_t low = 0, high = type.size - 1; low < high; low++, high--) {
            uint8_t byte = number[low];
            number[low] = number[high];
            number[high] = byte;
        }
    }
}

#endif
