EXTRA_DIST += tests/docs/check_page.py tests/docs/generate tests/docs/manual.test \
    scripts/plot-performance.py scripts/results.py scripts/scaling-model.py \
    scripts/tabulate-performance.py
check_PROGRAMS += tests/docs/option_table

if HAVE_PYTHON
TESTS += tests/docs/manual.test
endif

# How the manual's programs are built against this tree.
check_DATA += tests/docs/flags
CLEANFILES += tests/docs/flags
tests/docs/flags: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo "export PAGE_FLAGS='-I$(abs_srcdir)/lib \
	    $(MPI_SYSTEM_CFLAGS) $(OPENCL_CFLAGS) $(CFLAGS) $(LDFLAGS) -L$(abs_builddir)/.libs \
	    -Wl,-rpath,$(abs_builddir)/.libs -lskelter-pet -lskelter $(MPI_LIBS) -lm'" >$@

.PHONY: update-docs
update-docs: tests/docs/option_table$(EXEEXT)
	. tests/harness/environment && $(srcdir)/tests/docs/generate $(srcdir)/doc
