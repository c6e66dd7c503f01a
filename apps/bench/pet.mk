EMBEDDED += apps/bench/pet_plain.cl
EXTRA_DIST += apps/bench/pet_torch.py

apps_bench_skelter_bench_SOURCES += \
    apps/bench/pet.c apps/bench/pet.h apps/bench/pet_clinical.c apps/bench/pet_events.c \
    apps/bench/pet_parallelproj.c apps/bench/pet_plain.c
apps_bench_skelter_bench_LDADD += \
    apps/osem/libsimulate.la apps/common/libcommon.la $(PET_LIBS) -ldl

if HAVE_NVCC
apps_bench_skelter_bench_SOURCES += apps/bench/pet_cuda.cu
endif
