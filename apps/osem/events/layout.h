/* The types that the host shares with the kernels that decode records. */
#ifndef OSEM_LAYOUT_H
#define OSEM_LAYOUT_H

#include <stdint.h>

#include "osem/decode/kernels/layout.cl"

#endif
