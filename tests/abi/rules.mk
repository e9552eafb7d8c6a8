# The binary interface, compared with each release's. To record a new release:
#
#   python3 tests/abi/describe.py include build/lib/liblarder.so >tests/abi/VERSION.abi
#
# Then list its functions in src/exports.map, and move the wildcard there to the next version.

PACKAGES.test-abi = clang
SUITES += test-abi

.PHONY: test-abi
test-abi: $(LIB_SHARED)
	$(PYTEST) tests/abi
