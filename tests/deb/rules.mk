# The Debian packages, each unpacked outside the checkout.

PACKAGES += bats

SUITES += test-deb

.PHONY: test-deb
test-deb: deb
	DEB=$(abspath $(DEB)) CC='$(CC)' bats tests/deb
