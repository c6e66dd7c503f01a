#ifndef SCALED_H
#define SCALED_H
static inline uint scaled(uint x) { return x * K + 1; }
#endif
