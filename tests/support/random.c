/* SplitMix64: the same stream on every rank and with every C library. */
#include "objects.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = seed;
}

uint64_t random_bits(void)
{
    uint64_t bits = state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

uint64_t random_below(uint64_t limit)
{
    return limit ? random_bits() % limit : 0;
}

void *random_elements(element type, uint64_t count)
{
    uint64_t words = count * type.size / sizeof(uint64_t) + 1;
    uint64_t *data = test_allocate(words, sizeof *data);
    for (uint64_t i = 0; i < words; i++)
        data[i] = random_bits();
    return data;
}
