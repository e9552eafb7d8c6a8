# The Debian packages, each unpacked outside the checkout.

PACKAGES.test-deb = $(PACKAGES.deb)

SUITES += test-deb

.PHONY: test-deb
test-deb: deb
	CC='$(CC)' $(PYTEST) tests/deb
