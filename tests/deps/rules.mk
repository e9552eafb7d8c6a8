# What `make deps` does about services, with stand-ins for apt, dpkg and systemctl.

PACKAGES += bats

SUITES += test-deps

.PHONY: test-deps
test-deps:
	bats tests/deps
