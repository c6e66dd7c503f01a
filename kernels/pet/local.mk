EMBEDDED += \
    kernels/pet/blur.cl \
    kernels/pet/deal.cl \
    kernels/pet/event_amount.cl \
    kernels/pet/event_ray.cl \
    kernels/pet/geometry.cl \
    kernels/pet/line_ray.cl \
    kernels/pet/loop_back.cl \
    kernels/pet/loop_forward.cl \
    kernels/pet/narrow.cl \
    kernels/pet/order.cl \
    kernels/pet/pair_ray.cl \
    kernels/pet/ticket.cl \
    kernels/pet/tile.cl \
    kernels/pet/tile_back.cl \
    kernels/pet/tile_forward.cl \
    kernels/pet/total.cl \
    kernels/pet/trace.cl \
    kernels/pet/transpose.cl \
    kernels/pet/update.cl \
    kernels/pet/value_amount.cl \
    kernels/pet/windows.cl
