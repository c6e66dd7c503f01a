EMBEDDED += \
    kernels/all_pairs.cl \
    kernels/atomic.cl \
    kernels/cache.cl \
    kernels/filter.cl \
    kernels/gather.cl \
    kernels/index.cl \
    kernels/lists.cl \
    kernels/look_back.cl \
    kernels/map.cl \
    kernels/merge.cl \
    kernels/migrate.cl \
    kernels/packet.cl \
    kernels/patterns.cl \
    kernels/prelude.cl \
    kernels/proof.cl \
    kernels/radix.cl \
    kernels/radix_count.cl \
    kernels/radix_spans.cl \
    kernels/radix_tiles.cl \
    kernels/reduce.cl \
    kernels/runs.cl \
    kernels/scan.cl \
    kernels/sort_key.cl \
    kernels/stencil.cl \
    kernels/warp.cl \
    kernels/window.cl \
    kernels/window_head.cl
