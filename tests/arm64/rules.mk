# The library and its harnesses, built for arm64 and run under qemu-user. That runs arm64's own
# code, but with the host's memory ordering, so barriers.c checks the instructions themselves.

ifeq ($(shell uname -m),x86_64)
PACKAGES.test-arm64 = gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
SUITES += test-arm64
deps: $(if $(filter test test-arm64,$(GOALS)),$(BUILD)/arm64/sysroot/usr)
endif

ARM64 := $(BUILD)/arm64
ARM64_ROOT := $(abspath $(ARM64)/sysroot)
ARM64_LIBS := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
ARM64_RUN := qemu-aarch64 -L /usr/aarch64-linux-gnu $(ARM64)/tests

$(ARM64)/sysroot/usr:
	tests/arm64/sysroot.sh $(@D) liburcu-dev libbsd-dev libxxhash-dev liblz4-dev check \
		libsubunit-dev

$(call built,tests/arm64): LOCAL_FLAGS = -g -Isrc -Wno-missing-prototypes

.PHONY: test-arm64
test-arm64: | $(ARM64)/sysroot/usr
	PKG_CONFIG_LIBDIR=$(ARM64_LIBS)/pkgconfig PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	$(MAKE) BUILD=$(ARM64) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		OBJCOPY=aarch64-linux-gnu-objcopy CFLAGS=-O2 LDFLAGS=-L$(ARM64_LIBS) \
		CPPFLAGS='-isystem $(ARM64_ROOT)/usr/include -isystem $(ARM64_ROOT)/usr/include/aarch64-linux-gnu' \
		$(ARM64)/obj/tests/arm64/barriers.o $(addprefix $(ARM64)/tests/,orders faults torture)
	tests/arm64/barriers.sh $(ARM64)/obj
	SEEDS=1 $(ARM64_RUN)/orders
	CK_RUN_CASE=traps $(ARM64_RUN)/faults
	CK_RUN_CASE=upkeep $(ARM64_RUN)/faults
	CK_RUN_CASE=storm FAULTS=200 $(ARM64_RUN)/torture
