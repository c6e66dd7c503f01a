noinst_LTLIBRARIES += apps/osem/engine/libengine.la
apps_osem_engine_libengine_la_SOURCES = \
    apps/osem/engine/devices.c \
    apps/osem/engine/devices.h \
    apps/osem/engine/engine.c \
    apps/osem/engine/engine.h \
    apps/osem/engine/events.c \
    apps/osem/engine/image.c \
    apps/osem/engine/image.h \
    apps/osem/engine/internal.h \
    apps/osem/engine/lattice.c \
    apps/osem/engine/lattice.h \
    apps/osem/engine/projector.c \
    apps/osem/engine/projector.h \
    apps/osem/engine/records.h \
    apps/osem/engine/sensitivity.c \
    apps/osem/engine/state.h \
    apps/osem/engine/step.c

EMBEDDED += \
    apps/osem/engine/kernels/aim.cl \
    apps/osem/engine/kernels/blur.cl \
    apps/osem/engine/kernels/from_events.cl \
    apps/osem/engine/kernels/from_pairs.cl \
    apps/osem/engine/kernels/loop_back.cl \
    apps/osem/engine/kernels/loop_forward.cl \
    apps/osem/engine/kernels/narrow.cl \
    apps/osem/engine/kernels/order.cl \
    apps/osem/engine/kernels/partial.cl \
    apps/osem/engine/kernels/peaks.cl \
    apps/osem/engine/kernels/tickets.cl \
    apps/osem/engine/kernels/tile.cl \
    apps/osem/engine/kernels/tile_back.cl \
    apps/osem/engine/kernels/tile_forward.cl \
    apps/osem/engine/kernels/totals.cl \
    apps/osem/engine/kernels/trace.cl \
    apps/osem/engine/kernels/update.cl \
    apps/osem/engine/kernels/weigh.cl \
    apps/osem/engine/kernels/windows.cl
