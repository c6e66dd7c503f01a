EMBEDDED += \
    kernels/prelude.cl
