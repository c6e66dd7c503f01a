lib_libcore_la_SOURCES += \
    lib/device/buffer.c lib/device/buffer.h \
    lib/device/device.c lib/device/device.h \
    lib/device/discovery.c lib/device/discovery.h \
    lib/device/disk_cache.c lib/device/disk_cache.h \
    lib/device/failure.c lib/device/failure.h \
    lib/device/host_memory.c lib/device/host_memory.h \
    lib/device/launch.c lib/device/launch.h \
    lib/device/program.c lib/device/program.h \
    lib/device/staging.c lib/device/staging.h \
    lib/device/timing.c lib/device/timing.h
