bin_PROGRAMS += apps/info/skelter-info
apps_info_skelter_info_SOURCES = apps/info/main.c \
    apps/info/report.c apps/info/report.h \
    apps/info/links.c apps/info/links.h \
    apps/info/json.c apps/info/print.h apps/info/table.c \
    apps/info/warnings.c apps/info/warnings.h
apps_info_skelter_info_LDADD = apps/common/libcommon.la $(LDADD)
