EXTRA_DIST += scripts/embed scripts/lint
