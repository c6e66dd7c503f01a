lib_libcore_la_SOURCES += \
    lib/skeleton/all_pairs.c \
    lib/skeleton/args.c lib/skeleton/args.h \
    lib/skeleton/array.c lib/skeleton/array.h \
    lib/skeleton/array_exchange.c lib/skeleton/array_exchange.h \
    lib/skeleton/array_steps.c lib/skeleton/array_steps.h \
    lib/skeleton/buffers.c lib/skeleton/buffers.h \
    lib/skeleton/closure.c lib/skeleton/closure.h \
    lib/skeleton/copy.c \
    lib/skeleton/filter.c \
    lib/skeleton/gather.c \
    lib/skeleton/ghosts.c lib/skeleton/ghosts.h \
    lib/skeleton/glue.c lib/skeleton/glue.h \
    lib/skeleton/grouping.c lib/skeleton/grouping.h \
    lib/skeleton/launch.c \
    lib/skeleton/map.c \
    lib/skeleton/map_device.c lib/skeleton/map_device.h \
    lib/skeleton/migrate.c \
    lib/skeleton/pairs.c lib/skeleton/pairs.h \
    lib/skeleton/pattern.c lib/skeleton/pattern.h \
    lib/skeleton/pattern_create.c lib/skeleton/pattern_create.h \
    lib/skeleton/pattern_data.h \
    lib/skeleton/pattern_indices.c \
    lib/skeleton/pattern_runs.c \
    lib/skeleton/prepare.c lib/skeleton/prepare.h \
    lib/skeleton/radix.c lib/skeleton/radix.h \
    lib/skeleton/reduce.c lib/skeleton/reduce.h \
    lib/skeleton/reduce_by_key.c \
    lib/skeleton/run_levels.h \
    lib/skeleton/runs.c lib/skeleton/runs.h \
    lib/skeleton/scan.c \
    lib/skeleton/scan_device.c lib/skeleton/scan_device.h \
    lib/skeleton/scatter.c \
    lib/skeleton/slots.h \
    lib/skeleton/sort.c \
    lib/skeleton/sort_items.c lib/skeleton/sort_items.h \
    lib/skeleton/splitters.c lib/skeleton/splitters.h \
    lib/skeleton/stencil.c \
    lib/skeleton/stencil_job.h \
    lib/skeleton/stencil_kernels.c lib/skeleton/stencil_kernels.h \
    lib/skeleton/stencil_windows.c lib/skeleton/stencil_windows.h \
    lib/skeleton/task.c lib/skeleton/task.h \
    lib/skeleton/tile.c lib/skeleton/tile.h \
    lib/skeleton/view.c
