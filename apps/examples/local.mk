EMBEDDED += apps/examples/osem_error.cl apps/examples/osem_path.cl
EXTRA_DIST += apps/examples/bsrem.py apps/examples/torch_projector.py

# Each is made from the one .c file of its name.
noinst_PROGRAMS += \
    apps/examples/arguments \
    apps/examples/conjugate_gradients \
    apps/examples/daxpy \
    apps/examples/dot_product \
    apps/examples/heat \
    apps/examples/k_means \
    apps/examples/n_body \
    apps/examples/nas_cg \
    apps/examples/nas_mg \
    apps/examples/particle_in_cell \
    apps/examples/shallow_water \
    apps/examples/osem \
    apps/examples/pet
apps_examples_pet_LDADD = $(PET_LIBS)

if HAVE_CLBLAST
noinst_PROGRAMS += apps/examples/clblast
apps_examples_clblast_LDADD = $(LDADD) $(CLBLAST_LIBS)
endif

# Automake knows no linker for a .cu file.
if HAVE_CUBLAS
noinst_PROGRAMS += apps/examples/cublas
apps_examples_cublas_SOURCES = apps/examples/cublas.cu
apps_examples_cublas_LDADD = $(LDADD) $(CUDA_LIBS) -lcublas
apps_examples_cublas_LINK = $(LINK)
CLEANFILES += apps/examples/cublas.o.d
endif
