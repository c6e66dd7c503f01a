lib_libcore_la_SOURCES += \
    lib/skeleton/all_pairs.c \
    lib/skeleton/args.c \
    lib/skeleton/body.c lib/skeleton/body.h \
    lib/skeleton/buffers.c lib/skeleton/buffers.h \
    lib/skeleton/task.c lib/skeleton/task.h \
    lib/skeleton/copy.c \
    lib/skeleton/filter.c \
    lib/skeleton/gather.c lib/skeleton/gather.h \
    lib/skeleton/grouping.c lib/skeleton/grouping.h \
    lib/skeleton/launch.c \
    lib/skeleton/lists.c lib/skeleton/lists.h \
    lib/skeleton/map.c lib/skeleton/map.h \
    lib/skeleton/pairs.c lib/skeleton/pairs.h \
    lib/skeleton/migrate.c \
    lib/skeleton/pattern.c lib/skeleton/pattern.h \
    lib/skeleton/pattern_indices.c \
    lib/skeleton/pattern_runs.c \
    lib/skeleton/radix.c lib/skeleton/radix.h \
    lib/skeleton/recipe.c lib/skeleton/recipe.h \
    lib/skeleton/reduce.c lib/skeleton/reduce.h \
    lib/skeleton/reduce_by_key.c \
    lib/skeleton/runs.c lib/skeleton/runs.h \
    lib/skeleton/scan.c lib/skeleton/scan.h \
    lib/skeleton/scatter.c \
    lib/skeleton/slots.h \
    lib/skeleton/sort.c \
    lib/skeleton/sort_items.c lib/skeleton/sort_items.h \
    lib/skeleton/splitters.c lib/skeleton/splitters.h \
    lib/skeleton/stencil.c lib/skeleton/stencil.h \
    lib/skeleton/stencil_kernels.c lib/skeleton/stencil_windows.c \
    lib/skeleton/tile.c lib/skeleton/tile.h \
    lib/skeleton/view.c lib/skeleton/view.h
