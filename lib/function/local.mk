lib_libcore_la_SOURCES += \
    lib/function/build_log.c lib/function/build_log.h \
    lib/function/build_options.c lib/function/build_options.h \
    lib/function/built_ins.c lib/function/built_ins.h \
    lib/function/compile.c lib/function/compile.h \
    lib/function/condition.c lib/function/condition.h \
    lib/function/create.c \
    lib/function/declarations.c lib/function/declarations.h \
    lib/function/define_type.c \
    lib/function/element_type.c lib/function/element_type.h \
    lib/function/emit.c lib/function/emit.h \
    lib/function/evaluate.c lib/function/evaluate.h \
    lib/function/expand.c lib/function/expand.h \
    lib/function/function.c lib/function/function.h \
    lib/function/head.c lib/function/head.h \
    lib/function/headers.c lib/function/headers.h \
    lib/function/host_layout.c lib/function/host_layout.h \
    lib/function/kernel.c lib/function/kernel.h \
    lib/function/macros.c lib/function/macros.h \
    lib/function/outside.c lib/function/outside.h \
    lib/function/overloads.c lib/function/overloads.h \
    lib/function/pool.c lib/function/pool.h \
    lib/function/predefined.c lib/function/predefined.h \
    lib/function/preprocess.c lib/function/preprocess.h \
    lib/function/probe.c lib/function/probe.h \
    lib/function/scope.c lib/function/scope.h \
    lib/function/signature.c lib/function/signature.h \
    lib/function/sizes.c lib/function/sizes.h \
    lib/function/spelling.c lib/function/spelling.h \
    lib/function/stack.c lib/function/stack.h \
    lib/function/template.c lib/function/template.h \
    lib/function/tokens.c lib/function/tokens.h \
    lib/function/translate.c lib/function/translate.h \
    lib/function/translator.c lib/function/translator.h \
    lib/function/type.c lib/function/type.h \
    lib/function/window_check.c lib/function/window_check.h \
    lib/function/window_types.c lib/function/window_types.h
