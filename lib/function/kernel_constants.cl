/* The constants on which the host and the templates in kernels/ must agree. This file is both C and
 * OpenCL C: function/template.h includes it, and it stands before every template. */
#ifndef SKL_KERNEL_CONSTANTS
#define SKL_KERNEL_CONSTANTS

/* ---- Scan: the bits of the argument `flags` in scan.cl ---- */

#define SKL_WANTS_TOTALS 1
#define SKL_IS_INCLUSIVE 2
#define SKL_HAS_CARRIES 4

/* ---- Look-back: the array of tile states in look_back.cl ---- */

/* The tiles in a batch, and the batches in a block. A warp reads one entry in each lane, so this
 * cannot be more than 32. */
#define SKL_LOOK_BACK_BITS 5
#define SKL_LOOK_BACK_BATCH (1 << SKL_LOOK_BACK_BITS)

/* The ulongs before the first entry, which give the tile counter a cache line of its own. */
#define SKL_LOOK_BACK_HEADER 32

/* ---- Radix sort: radix.cl and radix_tiles.cl ---- */

#define SKL_DIGITS 256  /* a digit is one byte of the key */
#define SKL_MARK_BITS 2 /* the low bits of a tile's state, which say what the other bits mean */

/* The uints of a key_bits: `ones` and then `zeros`, each low half first. */
#define SKL_KEY_WORDS 4

/* ---- Selecting positions: arrays.cl ---- */

#define SKL_MARKS_PER_WORD 32 /* one for each bit of a uint */

/* ---- Segmented reduction: runs.cl ---- */

/* These fix the order of the operations, so changing one changes floating-point results. */
#define SKL_SHORT_RUN 32
#define SKL_PIECE 256
#define SKL_LANES 16

/* ---- Stencils: window.cl and stencil.cl ---- */

/* The values of skl_boundary. A kernel cannot include skelter.h, so stencil_kernels.c asserts that
 * they are the same. */
#define SKL_BOUNDARY_CONSTANT 0
#define SKL_BOUNDARY_CLAMP 1
#define SKL_BOUNDARY_PERIODIC 2
#define SKL_BOUNDARY_MIRROR 3
#define SKL_BOUNDARY_REFLECT 4

/* The settings SKL_BOUNDARIES and SKL_RADII pack one field for each axis, with axis 0 lowest.
 * SKL_SCALES packs three for each axis: the step and the offset, each plus the bias so that it is
 * not negative, and the repeat. */
#define SKL_FIELD_BITS 4
#define SKL_FIELD_MAX ((1 << SKL_FIELD_BITS) - 1)
#define SKL_FIELD_BIAS 8
#define SKL_SCALE_BITS (3 * SKL_FIELD_BITS)

#endif
