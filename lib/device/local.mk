lib_libcore_la_SOURCES += \
    lib/device/arena.c lib/device/arena.h \
    lib/device/buffer.c lib/device/buffer.h \
    lib/device/candidate.h \
    lib/device/copy_queue.c lib/device/copy_queue.h \
    lib/device/cuda_driver.c lib/device/cuda_driver.h \
    lib/device/cuda_memory.c lib/device/cuda_memory.h \
    lib/device/device.c lib/device/device.h \
    lib/device/diagnosis.c lib/device/diagnosis.h \
    lib/device/discovery.c lib/device/discovery.h \
    lib/device/disk_cache.c lib/device/disk_cache.h \
    lib/device/drivers.c lib/device/drivers.h \
    lib/device/failure.c lib/device/failure.h \
    lib/device/fill.c \
    lib/device/memory_limit.c lib/device/memory_limit.h \
    lib/device/host_memory.c lib/device/host_memory.h \
    lib/device/kernel_info.c lib/device/kernel_info.h \
    lib/device/launch.c lib/device/launch.h \
    lib/device/loader.c lib/device/loader.h \
    lib/device/process_state.c lib/device/process_state.h \
    lib/device/program.c lib/device/program.h \
    lib/device/setup.c lib/device/setup.h \
    lib/device/staging.c lib/device/staging.h \
    lib/device/state.h \
    lib/device/timing.c lib/device/timing.h
lib_libcore_la_LIBADD += -ldl
EMBEDDED += lib/device/fill.cl lib/device/split_range.cl
