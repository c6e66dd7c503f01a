noinst_LTLIBRARIES += apps/osem/libsimulate.la
apps_osem_libsimulate_la_SOURCES = \
    apps/osem/grid.h \
    apps/osem/simulate/emit.c apps/osem/simulate/emit.h \
    apps/osem/simulate/phantom.c apps/osem/simulate/phantom.h \
    apps/osem/simulate/random.h \
    apps/osem/simulate/source.c apps/osem/simulate/source.h

EMBEDDED += \
    apps/osem/decode/kernels/classify.cl \
    apps/osem/decode/kernels/decode.cl \
    apps/osem/decode/kernels/formats.cl \
    apps/osem/decode/kernels/hash_event.cl \
    apps/osem/decode/kernels/join_totals.cl \
    apps/osem/decode/kernels/layout.cl \
    apps/osem/decode/kernels/select.cl \
    apps/osem/decode/kernels/record_totals.cl

if HAVE_APPLICATION_LIBRARIES
# Everything that reads or writes a file format. It needs neither MPI nor a device.
noinst_LTLIBRARIES += apps/osem/libformats.la
apps_osem_libformats_la_SOURCES = \
    apps/osem/files/fields.c apps/osem/files/fields.h \
    apps/osem/files/input.c apps/osem/files/input.h \
    apps/osem/files/interfile.c \
    apps/osem/files/keys.c apps/osem/files/keys.h \
    apps/osem/files/lines.c apps/osem/files/lines.h \
    apps/osem/files/npy.c apps/osem/files/npy.h \
    apps/osem/files/npy_fields.c \
    apps/osem/files/numbers.h \
    apps/osem/files/resemblance.c apps/osem/files/resemblance.h \
    apps/osem/files/rows.c apps/osem/files/rows.h \
    apps/osem/files/titles.c apps/osem/files/titles.h \
    apps/osem/files/volume.h \
    apps/osem/files/volume_match.c \
    apps/osem/files/volume_read.c \
    apps/osem/files/volume_write.c \
    apps/osem/files/voxels.c apps/osem/files/voxels.h \
    apps/osem/scanner/castor_keys.c apps/osem/scanner/castor_keys.h \
    apps/osem/scanner/crystal_map.c \
    apps/osem/scanner/crystal_table.c \
    apps/osem/scanner/derive.c \
    apps/osem/scanner/geom.c \
    apps/osem/scanner/hscan.c \
    apps/osem/scanner/lut.c \
    apps/osem/scanner/mmr.c \
    apps/osem/scanner/reserve.c \
    apps/osem/scanner/scanner.c apps/osem/scanner/scanner.h \
    apps/osem/scanner/yrt.c \
    apps/osem/events/castor.c \
    apps/osem/events/layout.h \
    apps/osem/events/lmdat.c \
    apps/osem/events/mmr.c \
    apps/osem/events/npy.c \
    apps/osem/events/reader.c apps/osem/events/reader.h \
    apps/osem/events/records.c \
    apps/osem/events/safir.c \
    apps/osem/events/text.c \
    apps/osem/orientation.c apps/osem/orientation.h \
    apps/osem/corrections/castor_normalisation.c \
    apps/osem/corrections/normalisation.c apps/osem/corrections/normalisation.h \
    apps/osem/corrections/normalisation_read.c \
    apps/osem/checkpoint.c apps/osem/checkpoint.h
apps_osem_libformats_la_LIBADD = $(JANSSON_LIBS) $(NIFTI_LIBS) $(ZLIB_LIBS)

# From the command line to the events on the devices.
noinst_LTLIBRARIES += apps/osem/libscan.la
apps_osem_libscan_la_LIBADD = libskelter-pet.la
apps_osem_libscan_la_SOURCES = \
    apps/osem/decode/columns.c apps/osem/decode/columns.h \
    apps/osem/decode/decoder.c apps/osem/decode/decoder.h \
    apps/osem/decode/digest.c \
    apps/osem/decode/faults.c \
    apps/osem/decode/feed.c apps/osem/decode/feed.h \
    apps/osem/decode/functions.c apps/osem/decode/functions.h \
    apps/osem/decode/sampler.c apps/osem/decode/sampler.h \
    apps/osem/decode/threads.c apps/osem/decode/threads.h \
    apps/osem/decode/vectors.h \
    apps/osem/isotope.c apps/osem/isotope.h \
    apps/osem/options.c apps/osem/options.h \
    apps/osem/scan.c apps/osem/scan.h \
    apps/osem/settings.c apps/osem/settings.h

bin_PROGRAMS += apps/osem/skelter-simulate
apps_osem_skelter_simulate_SOURCES = \
    apps/osem/simulate/acquisition.c apps/osem/simulate/acquisition.h \
    apps/osem/simulate/coincidences.c apps/osem/simulate/coincidences.h \
    apps/osem/simulate/main.c \
    apps/osem/simulate/photons.c apps/osem/simulate/photons.h
apps_osem_skelter_simulate_LDADD = apps/osem/libsimulate.la apps/osem/libformats.la \
    apps/common/libcommon.la $(LDADD)

bin_PROGRAMS += apps/osem/skelter-osem
apps_osem_skelter_osem_SOURCES = \
    apps/osem/checks/angles.c \
    apps/osem/checks/attenuation.c \
    apps/osem/checks/checks.c apps/osem/checks/checks.h \
    apps/osem/checks/coverage.c \
    apps/osem/checks/ends.c \
    apps/osem/checks/evidence.h \
    apps/osem/checks/files.c \
    apps/osem/checks/geometry.c apps/osem/checks/geometry.h \
    apps/osem/checks/grid.c \
    apps/osem/checks/pairs.c \
    apps/osem/checks/preview.c apps/osem/checks/preview.h \
    apps/osem/checks/scanner.c \
    apps/osem/checks/sensitivity.c \
    apps/osem/checks/terms.c \
    apps/osem/checks/time_of_flight.c \
    apps/osem/grid_image.c apps/osem/grid_image.h \
    apps/osem/labels.c apps/osem/labels.h \
    apps/osem/corrections/additive.c apps/osem/corrections/additive.h \
    apps/osem/corrections/corrections.c apps/osem/corrections/corrections.h \
    apps/osem/corrections/rules.c \
    apps/osem/frames.c apps/osem/frames.h \
    apps/osem/iterate.c \
    apps/osem/main.c \
    apps/osem/mu_maps.c apps/osem/mu_maps.h \
    apps/osem/plan.c apps/osem/plan.h \
    apps/osem/progress.c apps/osem/progress.h \
    apps/osem/report.c apps/osem/report.h \
    apps/osem/results.c \
    apps/osem/resume.c apps/osem/resume.h \
    apps/osem/run.c apps/osem/run.h \
    apps/osem/run_digests.c apps/osem/run_digests.h \
    apps/osem/sidecar.c apps/osem/sidecar.h \
    apps/osem/terminal.c apps/osem/terminal.h \
    apps/osem/views.c apps/osem/views.h
apps_osem_skelter_osem_LDADD = apps/osem/libscan.la apps/osem/libformats.la \
    apps/common/libpicture.la apps/common/libcommon.la $(PET_LIBS) $(LDADD)
endif
