EMBEDDED += apps/bench/data.cl apps/bench/opencl_mandelbrot.cl apps/bench/patterns.cl

bin_PROGRAMS += apps/bench/skelter-bench
apps_bench_skelter_bench_SOURCES = \
    apps/bench/arrays.c apps/bench/arrays.h \
    apps/bench/bench.h \
    apps/bench/current_case.c apps/bench/current_case.h \
    apps/bench/data.c apps/bench/data.h \
    apps/bench/grids.c \
    apps/bench/histogram.c \
    apps/bench/main.c \
    apps/bench/mandelbrot.c apps/bench/mandelbrot.h \
    apps/bench/merge.c \
    apps/bench/opencl.c apps/bench/opencl.h \
    apps/bench/opencl_mandelbrot.c \
    apps/bench/overhead.c \
    apps/bench/patterns.h \
    apps/bench/peers.c apps/bench/peers.h \
    apps/bench/report.c apps/bench/report.h \
    apps/bench/runner.c apps/bench/runner.h \
    apps/bench/scaling.c apps/bench/scaling.h \
    apps/bench/sparse.c apps/bench/sparse.h apps/bench/sparse_data.c \
    apps/bench/timing.c apps/bench/timing.h \
    apps/bench/transfer.c
apps_bench_skelter_bench_LDADD = apps/mandelbrot/librender.la apps/common/libcommon.la \
    $(LDADD) $(OPENCL_LIBS)

if HAVE_NVCC
AM_CPPFLAGS += -DWITH_CUDA
apps_bench_skelter_bench_SOURCES += \
    apps/bench/cuda_arrays.cu apps/bench/cuda_device.cuh apps/bench/cuda_mandelbrot.cu \
    apps/bench/cuda_scratch.cuh apps/bench/cuda_sparse.cu
apps_bench_skelter_bench_LDADD += $(CUDA_LIBS)
endif

# In a library of its own, or Automake would link the program as C++ even without this peer.
if HAVE_BOOST_COMPUTE
AM_CPPFLAGS += -DWITH_BOOST_COMPUTE
noinst_LTLIBRARIES += apps/bench/libboost.la
apps_bench_libboost_la_SOURCES = apps/bench/boost_arrays.cpp
apps_bench_skelter_bench_LDADD += apps/bench/libboost.la -lstdc++
endif
