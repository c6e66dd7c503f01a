/* Random data as a function of the index, so that any side can make it on its own device, and the
 * right results in the same form. A floating-point element is its pattern's value times
 * PATTERN_UNIT, and the values are small enough for every case's arithmetic to be exact. */
#ifndef DEVICE
#define DEVICE
#endif

#define PATTERN_UNIT (1.0f / 1048576)

enum { ELEMENT_UINT, ELEMENT_FLOAT, ELEMENT_DOUBLE };

enum {
    PATTERN_NONE,
    PATTERN_BITS,
    PATTERN_BITS_PLUS_ONE,
    PATTERN_X,
    PATTERN_Y,
    PATTERN_2X_PLUS_ONE,
    PATTERN_2X_PLUS_Y,
    PATTERN_STEPS,        /* x[i + 1] - x[i], so that no sum of neighbours grows */
    PATTERN_SUM_OF_STEPS, /* of those before i */
    PATTERN_FACTOR,       /* 1, 2, 4 or 8, with either sign */
    PATTERN_COFACTOR,     /* 8 steps divided by the factor */
    PATTERN_LAPLACIAN     /* of x as a cube with zeros outside */
};

DEVICE uint random_bits(ulong index, uint seed)
{
    ulong state = (index * 4 + seed + 1) * 0x9E3779B97F4A7C15UL;
    state = (state ^ state >> 29) * 0xD6E8FEB86659FD93UL;
    return (uint)((state ^ state << 21) >> 32);
}

/* From -1 up to 1, in units. */
DEVICE int random_number(ulong index, uint seed)
{
    return (int)(random_bits(index, seed) >> 11) - 1048576;
}

DEVICE int random_step(ulong index)
{
    return random_number(index + 1, 0) - random_number(index, 0);
}

DEVICE int random_factor(ulong index)
{
    uint bits = random_bits(index, 2) >> 29;
    return (bits & 4 ? -1 : 1) * (1 << (bits & 3));
}

DEVICE int laplacian(ulong index, ulong side)
{
    int sum = -6 * random_number(index, 0);
    ulong stride = 1;
    for (int axis = 0; axis < 3; axis++, stride *= side) {
        ulong place = index / stride % side;
        sum += place > 0 ? random_number(index - stride, 0) : 0;
        sum += place + 1 < side ? random_number(index + stride, 0) : 0;
    }
    return sum;
}

DEVICE int pattern_value(int pattern, ulong index, ulong side)
{
    switch (pattern) {
    case PATTERN_BITS:
        return (int)random_bits(index, 0);
    case PATTERN_BITS_PLUS_ONE:
        return (int)(random_bits(index, 0) + 1);
    case PATTERN_X:
        return random_number(index, 0);
    case PATTERN_Y:
        return random_number(index, 1);
    case PATTERN_2X_PLUS_ONE:
        return 2 * random_number(index, 0) + 1048576;
    case PATTERN_2X_PLUS_Y:
        return 2 * random_number(index, 0) + random_number(index, 1);
    case PATTERN_STEPS:
        return random_step(index);
    case PATTERN_SUM_OF_STEPS:
        return random_number(index, 0) - random_number(0, 0);
    case PATTERN_FACTOR:
        return random_factor(index) * 1048576;
    case PATTERN_COFACTOR:
        return random_step(index) * (8 / random_factor(index));
    case PATTERN_LAPLACIAN:
        return laplacian(index, side);
    default:
        return 0;
    }
}

/* A checksum of a sequence of elements' bits. The summaries of two neighbouring sequences join into
 * that of both, so it can be computed in parallel. `ordered` is a polynomial hash, which depends on
 * the order; `scale` is its base to the power of `count`. `unordered` is a sum of hashes, which
 * does not. `descents` counts the elements that are less than the one before, and is 0 if they are
 * sorted. The summary of no elements is {0, 1, 0, 0, 0, 0, 0}. */
typedef struct {
    ulong count, scale;
    ulong ordered, unordered; /* hashes */
    ulong first, last, descents;
} summary;

DEVICE summary summary_of(ulong bits)
{
    ulong hash = (ulong)random_bits(bits ^ bits >> 32, 3) * (bits | 1) + bits;
    summary one = {1, 0x5851F42D4C957F2DUL, hash, hash, bits, bits, 0};
    return one;
}

DEVICE summary summary_join(summary left, summary right)
{
    summary both = {left.count + right.count,
                    left.scale * right.scale,
                    left.ordered * right.scale + right.ordered,
                    left.unordered + right.unordered,
                    left.count ? left.first : right.first,
                    right.count ? right.last : left.last,
                    left.descents + right.descents};
    if (left.count && right.count && left.last > right.first)
        both.descents++;
    return both;
}
