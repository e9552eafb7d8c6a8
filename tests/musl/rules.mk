# The library on musl, which Alpine has: its own suite, and a cache shared with a glibc process.
# The tool is only compiled, since Debian has its libraries for glibc alone.

PACKAGES.test-musl = musl-tools $(PACKAGES.python)
SUITES += test-musl

MUSL := $(BUILD)/musl
# musl-gcc sees only musl's headers. Those of these packages do not depend on the libc.
MUSL_PACKAGES = check libmd-dev linux-libc-dev $(filter-out libc6-dev,$(filter %-dev,$(PACKAGES.all)))
# These were built for glibc too. glibc.c supplies the names that musl lacks.
MUSL_ARCHIVES := lz4 check_pic subunit
# -O1 is the quickest to build and run, but misleads one warning.
MUSL_MAKE = $(MAKE) BUILD=$(MUSL) CC=musl-gcc CFLAGS='-O1 -Wno-maybe-uninitialized' \
	CPPFLAGS='-isystem $(MUSL)/sysroot/include' LDFLAGS=-L$(MUSL)/sysroot/lib

$(MUSL)/sysroot/complete: tests/musl/rules.mk src/rules.mk tools/larder/rules.mk
	rm -rf $(@D)
	mkdir -p $(@D)/include $(@D)/lib
	dpkg-query --listfiles $(MUSL_PACKAGES) | grep -E '^/usr/include/([^/]+-linux-gnu/)?[^/]+$$' | \
		grep -v -e '-linux-gnu$$' | xargs cp -Rsn -t $(@D)/include
	ln -s $(call library_files,$(MUSL_ARCHIVES),a) $(@D)/lib
	touch $@

$(BUILD)/tests/musl-peer: $(call objects,tests/musl/peer.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

ifeq ($(CC),musl-gcc)
$(BUILD)/tests/library: $(call objects,tests/musl/glibc.c)
endif

.PHONY: test-musl musl-tool-syntax
test-musl: $(MUSL)/sysroot/complete python $(TOOL)
	+$(MUSL_MAKE) $(MUSL)/lib/liblarder.so $(MUSL)/tests/musl-peer musl-tool-syntax test-library
	$(PYTEST) tests/musl

musl-tool-syntax: PKGS = $(TOOL_PKGS)
musl-tool-syntax:
	$(COMPILE) -Itools/larder -Wno-missing-field-initializers -fsyntax-only \
		$(wildcard tools/larder/*.c tools/larder/*/*.c)
