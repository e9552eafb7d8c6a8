# Random interleavings. SEEDS=n tries n seeds of each setup, and SEED=n replays one.

include tests/rig/rig.mk

$(eval $(call rig_program,orders))
SUITES += test-orders
CHECKS += test-some-orders

.PHONY: test-some-orders
test-some-orders: $(BUILD)/tests/orders
	SEEDS=4 $<
