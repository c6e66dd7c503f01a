EXTRA_DIST += $(osem_tests) tests/osem/pytest.sh tests/osem/fuzz.c tests/osem/fuzz_seeds.py \
    tests/osem/checkpoint-1.bin tests/osem/checkpoint-1-mu-maps.bin \
    tests/osem/checkpoint-1-tof-bins.bin tests/osem/checkpoint-1-mmr-header.bin \
    tests/osem/checkpoint-1-mmr-clock.bin tests/osem/checkpoint-1-mmr-frame.bin \
    tests/osem/test_corrected_checkpoints.py tests/osem/test_damaged_headers.py \
    tests/osem/checkpoint-1-mmr-axes.bin \
    tests/osem/test_orientation.py tests/osem/test_interfile.py tests/osem/test_geom.py \
    tests/osem/test_yrt.py \
    tests/osem/conftest.py tests/osem/formats.py tests/osem/programs.py tests/osem/reference.py \
    tests/osem/test_castor.py tests/osem/test_command_line.py tests/osem/test_events.py \
    tests/osem/test_images.py tests/osem/test_long_jobs.py tests/osem/test_physics.py \
    tests/osem/test_real_scans.py tests/osem/test_reconstruction.py tests/osem/test_text.py \
    tests/osem/scenes.py tests/osem/test_decoding.py tests/osem/test_model.py tests/osem/test_warnings.py
EXTRA_DIST += tests/osem/simulated.py tests/osem/test_photons.py tests/osem/test_quantities.py
EXTRA_DIST += tests/osem/timed.py tests/osem/test_corrections.py tests/osem/test_frames.py
osem_tests = tests/osem/corrections.test \
    tests/osem/program.test tests/osem/physics.test tests/osem/readers.test \
    tests/osem/warnings.test tests/osem/fallback.test tests/osem/fuzz.test

if HAVE_APPLICATION_LIBRARIES
if HAVE_PYTHON
TESTS += $(osem_tests)
check_PROGRAMS += tests/osem/dump tests/osem/sequential
tests_osem_dump_LDADD = apps/osem/libscan.la apps/osem/libformats.la apps/common/libcommon.la \
    $(LDADD)
tests_osem_dump_LDFLAGS = -no-install
tests_osem_sequential_LDADD = tests/pet/libreference.la -lm
tests_osem_sequential_LDFLAGS = -no-install
endif
endif
