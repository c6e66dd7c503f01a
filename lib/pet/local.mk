include_HEADERS += lib/skelter_pet.h

lib_LTLIBRARIES += libskelter-pet.la
libskelter_pet_la_LIBADD = libskelter.la $(MPI_LIBS) -lm
libskelter_pet_la_LDFLAGS = -version-info $(PET_LIBRARY_VERSION) -no-undefined \
    -export-symbols-regex '^skl_pet_'
libskelter_pet_la_SOURCES = \
    lib/pet/batch.c lib/pet/batch.h \
    lib/pet/blur.c lib/pet/blur.h \
    lib/pet/chunk.c lib/pet/chunk.h \
    lib/pet/corrections/decay.c \
    lib/pet/corrections/normalisation.c \
    lib/pet/corrections/randoms.c lib/pet/corrections/randoms.h \
    lib/pet/corrections/scatter.h \
    lib/pet/corrections/scatter_fit.c \
    lib/pet/corrections/scatter_setup.c \
    lib/pet/corrections/single_scatter.c lib/pet/corrections/single_scatter.h \
    lib/pet/devices.c lib/pet/devices.h \
    lib/pet/events.c lib/pet/events.h \
    lib/pet/geometry.c lib/pet/geometry.h \
    lib/pet/image.c \
    lib/pet/internal.c lib/pet/internal.h \
    lib/pet/kernels.c lib/pet/kernels.h \
    lib/pet/model.c lib/pet/model.h \
    lib/pet/normaliser.c lib/pet/normaliser.h \
    lib/pet/order.c \
    lib/pet/osem.c \
    lib/pet/projector.c \
    lib/pet/records.h \
    lib/pet/resident.c lib/pet/resident.h \
    lib/pet/scanner.c lib/pet/scanner.h \
    lib/pet/sensitivity.c \
    lib/pet/sources.c lib/pet/sources.h \
    lib/pet/stream.c lib/pet/stream.h

EMBEDDED += lib/pet/constants.cl

# What a program on skelter_pet.h links.
PET_LIBS = libskelter-pet.la $(LDADD)
