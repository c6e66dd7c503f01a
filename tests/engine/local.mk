noinst_LTLIBRARIES += tests/engine/libreference.la
tests_engine_libreference_la_SOURCES = tests/engine/reference.c tests/engine/reference.h
