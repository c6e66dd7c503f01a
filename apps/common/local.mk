noinst_LTLIBRARIES += apps/common/libcommon.la
apps_common_libcommon_la_SOURCES = \
    apps/common/command_line.c apps/common/command_line.h \
    apps/common/failure.c apps/common/failure.h \
    apps/common/job.c apps/common/job.h \
    apps/common/job_finish.c \
    apps/common/job_warnings.c apps/common/job_warnings.h \
    apps/common/json.c apps/common/json.h \
    apps/common/output.c apps/common/output.h

if HAVE_APPLICATION_LIBRARIES
noinst_LTLIBRARIES += apps/common/libpicture.la
apps_common_libpicture_la_SOURCES = apps/common/picture.c apps/common/picture.h
apps_common_libpicture_la_LIBADD = $(PNG_LIBS)
endif
