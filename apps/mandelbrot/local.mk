EMBEDDED += apps/mandelbrot/pixel.cl apps/mandelbrot/shade.cl apps/mandelbrot/tiles.cl

# skelter-bench times the same code.
noinst_LTLIBRARIES += apps/mandelbrot/librender.la
apps_mandelbrot_librender_la_SOURCES = \
    apps/mandelbrot/opencl_subset.h \
    apps/mandelbrot/render.c apps/mandelbrot/render.h \
    apps/mandelbrot/scene.h

if HAVE_APPLICATION_LIBRARIES
bin_PROGRAMS += apps/mandelbrot/skelter-mandelbrot
apps_mandelbrot_skelter_mandelbrot_SOURCES = apps/mandelbrot/main.c
apps_mandelbrot_skelter_mandelbrot_LDADD = apps/mandelbrot/librender.la \
    apps/common/libpicture.la apps/common/libcommon.la $(LDADD)
endif
