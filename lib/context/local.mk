lib_libcore_la_SOURCES += \
    lib/context/call.c lib/context/call.h \
    lib/context/context.c lib/context/context.h \
    lib/context/cuda.c lib/context/cuda.h \
    lib/context/extension.c lib/context/lifetime.c lib/context/queries.c \
    lib/context/trace_file.c lib/context/trace_file.h
