TESTS += tests/programs/examples.test tests/programs/oclgrind.test
EXTRA_DIST += tests/programs/bench.test tests/programs/compare_mandelbrot.py \
    tests/programs/examples.test tests/programs/mandelbrot.test tests/programs/oclgrind.test \
    scripts/count-lines.py

TESTS += tests/programs/grids.test tests/programs/sparse.test
EXTRA_DIST += tests/programs/grids.test tests/programs/shallow_water.awk \
    tests/programs/sparse.test tests/programs/particle_in_cell.awk tests/programs/traffic.sh

if HAVE_PYTHON
TESTS += tests/programs/bench.test tests/programs/mandelbrot.test
endif

if HAVE_CHECK
check_PROGRAMS += tests/programs/tiles
TESTS += tests/programs/tiles
tests_programs_tiles_LDADD = apps/mandelbrot/librender.la apps/common/libcommon.la $(SUPPORT_LIBS)
endif
