#define K 77
#include <once.inc>
#define BESIDE (offset << 3)
