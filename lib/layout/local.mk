lib_libcore_la_SOURCES += \
    lib/layout/cuts.c lib/layout/cuts.h \
    lib/layout/fetch.c lib/layout/fetch.h \
    lib/layout/levels.c lib/layout/levels.h \
    lib/layout/halo.c lib/layout/halo.h \
    lib/layout/plan.c lib/layout/plan.h \
    lib/layout/range.c lib/layout/range.h \
    lib/layout/scales.c lib/layout/scales.h \
    lib/layout/tree.c lib/layout/tree.h
