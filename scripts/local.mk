EXTRA_DIST += scripts/embed
