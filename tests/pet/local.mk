noinst_LTLIBRARIES += tests/pet/libreference.la
tests_pet_libreference_la_SOURCES = tests/pet/reference.c tests/pet/reference.h

if HAVE_CHECK
check_PROGRAMS += tests/pet/suite
tests_pet_suite_SOURCES = \
    tests/pet/adjoint.c tests/pet/kernels.c tests/pet/misuse.c tests/pet/projection.c \
    tests/pet/reconstruction.c tests/pet/scene.c tests/pet/scene.h tests/pet/sensitivity.c \
    tests/pet/normalisation.c tests/pet/randoms.c tests/pet/rings.c tests/pet/rings.h \
    tests/pet/scatter.c
tests_pet_suite_LDADD = tests/pet/libreference.la libskelter-pet.la $(SUPPORT_LIBS)
tests_pet_suite_LDFLAGS = -no-install

TESTS += tests/pet/pet.test tests/pet/oclgrind.test
endif

EXTRA_DIST += tests/pet/pet.test tests/pet/oclgrind.test
