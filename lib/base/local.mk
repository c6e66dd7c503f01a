lib_libcore_la_SOURCES += \
    lib/base/digest.c lib/base/digest.h \
    lib/base/file_io.c lib/base/file_io.h \
    lib/base/monitor.c lib/base/monitor.h \
    lib/base/numbers.h \
    lib/base/options.c lib/base/options.h \
    lib/base/status.c lib/base/status.h \
    lib/base/text.c lib/base/text.h \
    lib/base/version.c
