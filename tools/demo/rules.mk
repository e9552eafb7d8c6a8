# make demo: a preforked HTTP server under load, without a cache and with one.

PACKAGES.demo = libevent-dev wrk curl jq procps
PACKAGES.test-demo = $(PACKAGES.demo)
HEADER_PACKAGES += libevent-dev

DEMO := $(BUILD)/bin/larder-demo
SUITES += test-demo

$(DEMO) $(call built,tools/demo): private PKGS = libevent
$(DEMO): $(call objects,$(wildcard tools/demo/*.c)) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

.PHONY: demo test-demo
demo: $(DEMO) $(BUILD)/bin/larder
	@tools/demo/demo.sh $(BUILD)/bin

test-demo: $(DEMO) $(BUILD)/bin/larder
	$(PYTEST) tests/demo
