# The Debian packages, built from the source package, and each unpacked outside the checkout.

PACKAGES.test-deb = $(PACKAGES.deb) bundler ruby-activesupport nginx libnginx-mod-http-lua

SUITES += test-deb

.PHONY: test-deb
test-deb: all python php ruby lua
	$(MAKE) deb DEB_OBJECTS=$(BUILD)/obj
	CC='$(CC)' $(PYTEST) tests/deb
