# Storms of real signals, on the library as it is released.
#
#   make torture FAULTS=1000000

FAULTS ?= 100000

$(eval $(call check_program,torture,$(call objects,tests/disk/device.c) $(LIB_STATIC),-Isrc))
SUITES += test-torture
PACKAGES.torture = $(PACKAGES)

.PHONY: torture
torture: $(BUILD)/tests/torture
	FAULTS=$(FAULTS) CK_RUN_CASE=storm CK_TIMEOUT_MULTIPLIER=0 $<
