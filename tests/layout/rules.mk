# The layout of a cache's file, held against the one recorded in layout.txt.
#
#   make record-layout                  after raising the version of each part that changed
#   make record-layout SAME_VERSION=1   if only names changed, or no release has had these versions

PACKAGES += python3-pytest python3-pyelftools
SUITES += test-layout

ENCODINGS := $(BUILD)/tests/encodings
RUN_LAYOUT = CC='$(CC)' ENCODINGS=$(abspath $(ENCODINGS)) /usr/bin/python3 -B

$(call built,tests/layout): LOCAL_FLAGS = -Isrc
$(ENCODINGS): $(call objects,tests/layout/encodings.c) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(LINK)

.PHONY: test-layout record-layout
test-layout: $(ENCODINGS)
	$(RUN_LAYOUT) -m pytest -q -p no:cacheprovider tests/layout

record-layout: $(ENCODINGS)
	$(RUN_LAYOUT) tests/layout/layout.py $(if $(SAME_VERSION),--same-version)
