# The library on musl, which Alpine has: its own suite, and a cache shared with a glibc process.

PACKAGES.test-musl = musl-tools $(PACKAGES.python)
SUITES += test-musl

MUSL := $(BUILD)/musl
# musl-gcc sees only musl's headers. These others do not depend on the libc.
MUSL_HEADERS := linux asm asm-generic urcu bsd xxhash.h lz4.h check.h check_stdint.h
# Debian has LZ4 and Check only as built for glibc. glibc.c supplies the names that musl lacks.
MUSL_ARCHIVES := lz4 check_pic subunit
MUSL_MAKE = $(MAKE) BUILD=$(MUSL) CC=musl-gcc CFLAGS="-O1 -Wno-maybe-uninitialized" CPPFLAGS='-isystem $(MUSL)/sysroot/include' \
	LDFLAGS=-L$(MUSL)/sysroot/lib

$(MUSL)/sysroot: tests/musl/rules.mk
	rm -rf $@
	mkdir -p $@/include $@/lib
	cp -Rs $(wildcard $(foreach folder,/usr/include /usr/include/$(shell $(CC) -print-multiarch), \
		$(addprefix $(folder)/,$(MUSL_HEADERS)))) $@/include
	ln -s $(foreach name,$(MUSL_ARCHIVES),$(shell $(CC) -print-file-name=lib$(name).a)) $@/lib

$(BUILD)/tests/musl-peer: $(call objects,tests/musl/peer.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

ifeq ($(CC),musl-gcc)
$(BUILD)/tests/library: $(call objects,tests/musl/glibc.c)
endif

.PHONY: test-musl
test-musl: $(MUSL)/sysroot python $(TOOL)
	+$(MUSL_MAKE) $(MUSL)/lib/liblarder.so $(MUSL)/tests/musl-peer test-library
	$(PYTEST) tests/musl
