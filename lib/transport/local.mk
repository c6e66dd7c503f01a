lib_libcore_la_SOURCES += \
    lib/transport/connect.c lib/transport/connect.h \
    lib/transport/proof.c lib/transport/proof.h \
    lib/transport/setup.c \
    lib/transport/transport.c lib/transport/transport.h
