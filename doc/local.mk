dist_doc_DATA += $(wildcard $(srcdir)/README.md $(srcdir)/doc/*.md $(srcdir)/doc/*.png \
    $(srcdir)/doc/*.svg)
EXTRA_DIST += doc/results.json

# A man page is its program's --help, whose first sentence after the usage names it.
if HAVE_HELP2MAN
man1_MANS = $(bin_PROGRAMS:$(EXEEXT)=.1)
CLEANFILES += $(man1_MANS)

$(man1_MANS): %.1: %$(EXEEXT)
	$(AM_V_GEN)$(HELP2MAN) --no-info --output=$@ ./$< \
	    --name="$$(./$< --help | sed 1d | tr '\n' ' ' | sed 's/\. .*//')"
endif

# The reference of the C interface, which Doxygen makes from the public headers' comments.
reference_settings = doc/reference/Doxyfile doc/reference/header.sed doc/reference/page.sed
EXTRA_DIST += $(reference_settings) tests/docs/reference.test

# Its examples.
check_PROGRAMS += tests/docs/snippets
tests_docs_snippets_LDADD = $(PET_LIBS)
TESTS += tests/docs/reference.test

if HAVE_DOXYGEN
reference_html = doc/reference/html
$(reference_html)/index.html: $(reference_settings) doc/interface.md tests/docs/snippets.c \
    $(wildcard $(srcdir)/lib/skelter*.h $(srcdir)/apps/examples/*.c) Makefile
	$(AM_V_GEN)rm -rf $(reference_html) && $(MKDIR_P) $(reference_html) && \
	    REFERENCE_SOURCE='$(abs_srcdir)' REFERENCE_VERSION='$(VERSION)' \
	    $(DOXYGEN) $(srcdir)/doc/reference/Doxyfile

all-local: $(reference_html)/index.html
html-local: $(reference_html)/index.html

install-data-local: $(reference_html)/index.html
	$(MKDIR_P) "$(DESTDIR)$(htmldir)/html/search"
	$(INSTALL_DATA) $(reference_html)/*.* "$(DESTDIR)$(htmldir)/html"
	$(INSTALL_DATA) $(reference_html)/search/* "$(DESTDIR)$(htmldir)/html/search"

uninstall-local:
	rm -rf "$(DESTDIR)$(htmldir)/html"

mostlyclean-local:
	rm -rf $(reference_html)
else
html-local:
	@echo "The reference needs Doxygen: install it, and run configure again." >&2; exit 1
endif
