# The layout of a cache's file, compared with the one recorded in layout.txt.
#
#   make record-layout                  after raising the version of each part that changed
#   make record-layout SAME_VERSION=1   if only names changed, or no release has had these versions

PACKAGES.test-layout = python3-pyelftools
PACKAGES.record-layout = $(PACKAGES.test-layout)
SUITES += test-layout

ENCODINGS := $(BUILD)/tests/encodings
LAYOUT_SETTINGS = CC='$(CC)' ENCODINGS=$(abspath $(ENCODINGS))

$(call built,tests/layout): LOCAL_FLAGS = -Isrc
$(ENCODINGS): $(call objects,tests/layout/encodings.c) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(LINK)

.PHONY: test-layout record-layout
test-layout: $(ENCODINGS)
	$(LAYOUT_SETTINGS) $(PYTEST) tests/layout

record-layout: $(ENCODINGS)
	$(LAYOUT_SETTINGS) $(RUN_PYTHON) tests/layout/layout.py $(if $(SAME_VERSION),--same-version)
