EXTRA_DIST += $(wildcard $(srcdir)/tests/python/*.py) tests/python/python.test \
    tests/python/pip.test

if HAVE_APPLICATION_LIBRARIES
if HAVE_PYTHON
if HAVE_CFFI
check_DATA += python/built
CLEANFILES += python/built
python/built: $(python_extension) $(python_modules)
	$(AM_V_GEN)cp -f $(python_modules) python/skelter && touch $@

TESTS += tests/python/python.test
RELEASE_TESTS += tests/python/pip.test
endif
endif
endif
