dist_doc_DATA += $(wildcard $(srcdir)/README.md $(srcdir)/doc/*.md $(srcdir)/doc/*.png \
    $(srcdir)/doc/*.svg)
EXTRA_DIST += doc/results.json $(wildcard $(srcdir)/doc/results/*)

# A man page is its program's --help, whose first sentence after the usage names it.
if HAVE_HELP2MAN
man1_MANS = $(bin_PROGRAMS:$(EXEEXT)=.1)
CLEANFILES += $(man1_MANS)

$(man1_MANS): %.1: %$(EXEEXT)
	$(AM_V_GEN)$(HELP2MAN) --no-info --output=$@ ./$< \
	    --name="$$(./$< --help | sed 1d | tr '\n' ' ' | sed 's/\. .*//')"
endif
