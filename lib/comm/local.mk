lib_libcore_la_SOURCES += \
    lib/comm/agreement.c lib/comm/agreement.h \
    lib/comm/collective.c lib/comm/collective.h \
    lib/comm/comm.c lib/comm/comm.h \
    lib/comm/file.c lib/comm/file.h \
    lib/comm/descriptors.c lib/comm/descriptors.h \
    lib/comm/messages.c lib/comm/messages.h
