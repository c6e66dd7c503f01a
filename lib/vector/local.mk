lib_libcore_la_SOURCES += \
    lib/vector/access.c \
    lib/vector/coherence.c \
    lib/vector/contents.c \
    lib/vector/copy_range.c lib/vector/copy_range.h \
    lib/vector/create.c \
    lib/vector/distribution.c \
    lib/vector/files.c \
    lib/vector/merge.c lib/vector/merge.h \
    lib/vector/redistribute.c lib/vector/redistribute.h \
    lib/vector/storage.c lib/vector/storage.h \
    lib/vector/vector.c lib/vector/vector.h
