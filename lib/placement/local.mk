include_HEADERS += lib/skelter_plan.h
lib_libcore_la_SOURCES += \
    lib/placement/binding.c lib/placement/binding.h \
    lib/placement/choice.c lib/placement/choice.h \
    lib/placement/machine.c lib/placement/machine.h \
    lib/placement/placement.c lib/placement/placement.h \
    lib/placement/plan.c \
    lib/placement/node.c lib/placement/node.h \
    lib/placement/rank.c lib/placement/rank.h \
    lib/placement/warnings.c lib/placement/warnings.h
