# The binary interface, held against each release's. To record a new release:
#
#   python3 tests/abi/describe.py include build/lib/liblarder.so >tests/abi/VERSION.abi
#
# Then list its functions in src/exports.map, and move the wildcard there to the next version.

PACKAGES += clang python3-pytest
SUITES += test-abi

.PHONY: test-abi
test-abi: $(LIB_SHARED)
	BUILD=$(abspath $(BUILD)) /usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/abi
