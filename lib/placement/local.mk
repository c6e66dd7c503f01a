include_HEADERS += lib/skelter_plan.h
lib_libcore_la_SOURCES += \
    lib/placement/choice.c lib/placement/choice.h \
    lib/placement/machine.c lib/placement/machine.h \
    lib/placement/placement.c lib/placement/placement.h \
    lib/placement/plan.c \
    lib/placement/roster.c lib/placement/roster.h \
    lib/placement/seat.c lib/placement/seat.h \
    lib/placement/warnings.c lib/placement/warnings.h
