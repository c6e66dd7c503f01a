#include "beside.inc"
word in_header(word x) { return x ^ BESIDE ^ __LINE__; }
