/* Segmented reduction: folds each run of consecutive elements. See lib/skeleton/runs.h.
 *
 * The order of the operations depends on a run's length alone, so its bits depend neither on where
 * it lies nor on the other runs:
 *
 *     - A run of up to SKL_SHORT_RUN elements is folded from the left.
 *     - A longer one is cut, from its start, into pieces of SKL_PIECE elements. A piece is cut into
 *       up to SKL_LANES chunks. Each chunk is folded from the left, and then their results are.
 *     - If a run has several pieces, their results are a run of the next level, which another
 *       launch folds in the same way.
 *
 * The work is shared out in tiles of about equal weight, where each element weighs 1, and so does
 * each run. Tiles are thus even work, whether runs are empty or huge. A tile never splits a piece.
 * `tiles` has the run (x) and the element (y) at which each starts. */

#ifdef SKL_KERNEL_count_pieces
/* The lengths of the next level's runs: the number of pieces if there are several, and otherwise
 * 0. */
__kernel void skl_count_pieces(__global const skl_index *starts, __global skl_index *pieces,
                               ulong count)
{
    const ulong run = get_global_id(0);
    if (run >= count)
        return;
    const skl_index length = run + 1 < count ? starts[run + 1] - starts[run] : 0;
    pieces[run] = length > SKL_PIECE ? (length - 1) / SKL_PIECE + 1 : 0;
}
#endif

#ifdef SKL_KERNEL_find_tiles
/* A tile starts with the first piece that has a weight of at least tile * weight before it. Run r
 * has starts[r] + r before it. Bisection finds the first such run, but a later piece of the run
 * before it may qualify already. */
__kernel void skl_find_tiles(__global const skl_index *starts, ulong runs, ulong weight,
                             __global ulong2 *tiles, ulong count)
{
    const ulong tile = get_global_id(0), wanted = tile * weight;
    if (tile >= count)
        return;
    SKL_BISECT(run, runs, starts[skl_k] + skl_k >= wanted)
    ulong element = starts[run];
    if (run > 0) {
        const ulong start = starts[run - 1], lacking = wanted - (start + run - 1);
        const ulong piece = start + (lacking + SKL_PIECE - 1) / SKL_PIECE * SKL_PIECE;
        if (piece < element) {
            element = piece;
            run--;
        }
    }
    tiles[tile] = (ulong2)(run, element);
}
#endif

#if defined(SKL_KERNEL_fold_tiles) || defined(SKL_KERNEL_fold_spans)

/* `next_starts` and `partials` are the runs and the elements of the next level, if there is one. On
 * later levels, an empty run is one that is finished, so only the first level writes identities. */
#define SKL_FOLD_PARAMETERS                                                                       \
    SKL_PARAMETERS __global const skl_index *order, __global const skl_index *starts, ulong runs, \
        __global const ulong2 *tiles, __global const skl_index *next_starts,                      \
        __global skl_value *partials, uint is_first_level, SKL_SLOT_PARAMETERS

#if SKL_IS_ORDERED
#define SKL_ELEMENT(i) skl_x_at(SKL_ARGUMENTS order[i])
#else
#define SKL_ELEMENT(i) skl_x_once(SKL_ARGUMENTS i)
#endif

#endif

#ifdef SKL_KERNEL_fold_tiles

#define SKL_CAPACITY (SKL_GROUP * SKL_ROWS)
/* Element i of the tile in local memory, which is padded against bank conflicts. */
#define SKL_HELD(i) held[(i) + (i) / 32]

/* A piece that SKL_LANES work-items share. `to` is a slot, or an index of the partials. */
typedef struct {
    skl_index to;
    ushort first;
    uchar last, is_partial; /* `last` is the length less one */
} __attribute__((aligned(8))) skl_piece;

/* A listed piece has more than SKL_SHORT_RUN elements, or else follows a full piece of its run. */
#define SKL_MAX_PIECES (SKL_CAPACITY / (SKL_SHORT_RUN + 1) + 2)

SKL_INLINE skl_value skl_fold_held(SKL_PARAMETERS __local const skl_value *held, uint first,
                                   uint end, uint step)
{
    skl_value sum = SKL_HELD(first);
#pragma unroll 4
    for (uint i = first + step; i < end; i += step)
        sum = SKL_OP(sum, SKL_HELD(i));
    return sum;
}

/* Copies a tile to local memory. The first `full_rows` rows are known to lie within it. In the
 * others, the last element stands in for those past the end: without branches, all loads overlap.
 */
SKL_INLINE void skl_hold_tile(SKL_PARAMETERS __global const skl_index *order, ulong first,
                              uint count, uint full_rows, __local skl_value *held)
{
    const uint item = get_local_id(0);
    skl_value loaded[SKL_ROWS];
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++)
        loaded[row] = SKL_ELEMENT(row < full_rows ? first + item + row * SKL_GROUP
                                                  : first + min(row * SKL_GROUP + item, count - 1));
    held = &SKL_HELD(item);
#pragma unroll
    for (uint row = 0; row < SKL_ROWS; row++)
        SKL_HELD(row * SKL_GROUP) = loaded[row];
}

/* A work-group copies its tile to local memory, with neighbouring work-items on neighbouring
 * elements. Then each work-item takes a run: it folds a short one, and lists the pieces of any
 * other. Last, all work-items share the listed pieces. */
SKL_GROUP_KERNEL skl_fold_tiles(SKL_FOLD_PARAMETERS)
{
    __local skl_value held[SKL_CAPACITY + SKL_CAPACITY / 32];
    __local skl_piece pieces[SKL_MAX_PIECES];
    __local uint listed;
    SKL_BIND
    const uint item = get_local_id(0);
    const ulong2 from = tiles[get_group_id(0)], to = tiles[get_group_id(0) + 1];
    const skl_index first = from.y, end = to.y, end_run = min(to.x + 1, runs);
    const uint count = end - first;
    if (item == 0)
        listed = 0;

    /* These are loaded now, so that their latency overlaps that of the elements. */
    ulong run = from.x + item;
    skl_index start = run < end_run ? starts[run] : 0, stop = run < end_run ? starts[run + 1] : 0;
    skl_index next_start = run < end_run && next_starts ? next_starts[run] : 0;

#if SKL_IS_COSTLY
    for (uint i = item; i < count; i += SKL_GROUP)
        SKL_HELD(i) = SKL_ELEMENT(first + i);
#else
    /* Index arithmetic limits this kernel's speed. Most tiles fill three quarters of the rows,
     * which then need no clamping. */
    const uint usual_rows = SKL_ROWS * 3 / 4;
    if (count >= usual_rows * SKL_GROUP)
        skl_hold_tile(SKL_ARGUMENTS order, first, count, usual_rows, held);
    else if (count > 0)
        skl_hold_tile(SKL_ARGUMENTS order, first, count, 0, held);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);

    while (run < end_run) {
        const skl_index length = stop - start;
        if (length > SKL_SHORT_RUN) {
            const bool is_partial = length > SKL_PIECE;
            const skl_index begin = max(start, first);
            const skl_index first_to = is_partial ? next_start + (begin - start) / SKL_PIECE : run;
            const uint at = begin - first, in_tile = min(stop, end) - begin;
            const uint place = atomic_add(&listed, (in_tile + SKL_PIECE - 1) / SKL_PIECE);
            for (uint k = 0; k * SKL_PIECE < in_tile; k++)
                pieces[place + k] =
                    (skl_piece){first_to + k, at + k * SKL_PIECE,
                                min(in_tile - k * SKL_PIECE, (uint)SKL_PIECE) - 1, is_partial};
        } else if (run < to.x && length > 0) {
            SKL_SLOT(run) = skl_fold_held(SKL_ARGUMENTS held, start - first, stop - first, 1);
        } else if (run < to.x && is_first_level) {
            SKL_SLOT(run) = SKL_IDENTITY;
        }
        run += SKL_GROUP;
        if (run < end_run) {
            start = starts[run];
            stop = starts[run + 1];
            next_start = stop - start > SKL_PIECE ? next_starts[run] : 0;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint piece_count = listed;
    for (uint k = item / SKL_LANES; k < piece_count; k += SKL_GROUP / SKL_LANES) {
        const skl_piece piece = pieces[k];
        const uint chunk = piece.last / SKL_LANES + 1, piece_end = piece.first + piece.last + 1;
        const uint mine = piece.first + item % SKL_LANES * chunk;
        if (mine < piece_end)
            SKL_HELD(mine) =
                skl_fold_held(SKL_ARGUMENTS held, mine, min(mine + chunk, piece_end), 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint k = item; k < piece_count; k += SKL_GROUP) {
        const skl_piece piece = pieces[k];
        const skl_value sum =
            skl_fold_held(SKL_ARGUMENTS held, piece.first, piece.first + piece.last + 1,
                          piece.last / SKL_LANES + 1);
        if (piece.is_partial)
            partials[piece.to] = sum;
        else
            SKL_SLOT(piece.to) = sum;
    }
}
#endif

#ifdef SKL_KERNEL_fold_spans
/* The same operations, with a work-item for each tile. A short run is one chunk. */
__kernel void skl_fold_spans(SKL_FOLD_PARAMETERS, ulong count)
{
    SKL_BIND
    const ulong tile = get_global_id(0);
    if (tile >= count)
        return;
    const ulong2 from = tiles[tile], to = tiles[tile + 1];
    for (ulong run = from.x; run < min(to.x + 1, runs); run++) {
        const ulong start = starts[run], stop = starts[run + 1];
        if (start == stop && run < to.x && is_first_level)
            SKL_SLOT(run) = SKL_IDENTITY;
        for (ulong piece = max(start, from.y); piece < min(stop, to.y); piece += SKL_PIECE) {
            const ulong end = min(piece + SKL_PIECE, stop);
            const ulong chunk =
                stop - start > SKL_SHORT_RUN ? (end - piece - 1) / SKL_LANES + 1 : SKL_SHORT_RUN;
            skl_value sum;
            for (ulong first = piece; first < end; first += chunk) {
                skl_value part = SKL_ELEMENT(first);
                for (ulong i = first + 1; i < min(first + chunk, end); i++)
                    part = SKL_OP(part, SKL_ELEMENT(i));
                sum = first == piece ? part : SKL_OP(sum, part);
            }
            if (stop - start > SKL_PIECE)
                partials[next_starts[run] + (piece - start) / SKL_PIECE] = sum;
            else
                SKL_SLOT(run) = sum;
        }
    }
}
#endif
