lib_libcore_la_SOURCES += \
    lib/exchange/exchange.c lib/exchange/exchange.h \
    lib/exchange/all_gather.c lib/exchange/all_gather.h \
    lib/exchange/kept_plan.c lib/exchange/kept_plan.h \
    lib/exchange/packing.c lib/exchange/packing.h \
    lib/exchange/parcel.c lib/exchange/parcel.h \
    lib/exchange/route.c lib/exchange/route.h \
    lib/exchange/spread.c lib/exchange/spread.h \
    lib/exchange/state.h
