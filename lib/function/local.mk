lib_libcore_la_SOURCES += \
    lib/function/build_log.c lib/function/build_log.h \
    lib/function/compile.c lib/function/compile.h \
    lib/function/declarations.c lib/function/declarations.h \
    lib/function/define_type.c \
    lib/function/function.c lib/function/function.h \
    lib/function/kernel.c lib/function/kernel.h \
    lib/function/preprocess.c lib/function/preprocess.h \
    lib/function/probe.c lib/function/probe.h \
    lib/function/scope.c lib/function/scope.h \
    lib/function/signature.c lib/function/signature.h \
    lib/function/stack.c lib/function/stack.h \
    lib/function/tokens.c lib/function/tokens.h \
    lib/function/type.c lib/function/type.h
