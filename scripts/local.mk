EXTRA_DIST += scripts/demo scripts/embed scripts/lint scripts/setup.sh scripts/test

jobsdir = $(pkgdatadir)/jobs
dist_jobs_SCRIPTS = scripts/jobs/slurm-rank-per-gpu.sh scripts/jobs/slurm-rank-per-node.sh \
    scripts/jobs/pbs.sh

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = scripts/package/skelter.pc scripts/package/skelter-pet.pc
if HAVE_FORTRAN
pkgconfig_DATA += scripts/package/skelter-fortran.pc
endif
cmakedir = $(libdir)/cmake/Skelter
cmake_DATA = scripts/package/SkelterConfig.cmake scripts/package/SkelterConfigVersion.cmake
moduledir = $(datadir)/modulefiles/skelter
module_DATA = scripts/package/$(VERSION)

EXTRA_DIST += $(wildcard $(srcdir)/scripts/package/*.in) scripts/package/package.py
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(module_DATA)

# Filled in by make, as configure leaves folders in terms of ${prefix}.
package_variables = prefix bindir libdir includedir pkgincludedir mandir VERSION MPI_FLAVOUR \
    MPI_CFLAGS MPI_SYSTEM_CFLAGS MPI_LIBS MPI_FORTRAN_CFLAGS MPI_FORTRAN_LIBS
fill_in = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
    sed $(foreach name,$(package_variables),-e 's|[@]$(name)@|$($(name))|g') $< >$@

$(pkgconfig_DATA) $(cmake_DATA): %: %.in Makefile
	$(fill_in)

$(module_DATA): scripts/package/modulefile.in Makefile
	$(fill_in)
