noinst_LTLIBRARIES += tests/engine/libreference.la
tests_engine_libreference_la_SOURCES = tests/engine/reference.c tests/engine/reference.h

if HAVE_CHECK
check_PROGRAMS += tests/engine/suite
tests_engine_suite_SOURCES = \
    tests/engine/kernels.c tests/engine/projection.c tests/engine/reconstruction.c \
    tests/engine/scene.c tests/engine/scene.h tests/engine/sensitivity.c
tests_engine_suite_LDADD = tests/engine/libreference.la apps/osem/engine/libengine.la \
    apps/common/libcommon.la $(SUPPORT_LIBS)
tests_engine_suite_LDFLAGS = -no-install

TESTS += tests/engine/engine.test tests/engine/oclgrind.test
endif

EXTRA_DIST += tests/engine/engine.test tests/engine/oclgrind.test
