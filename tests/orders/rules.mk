# Every order. SEEDS=n tries n seeds of each venue, and SEED=n replays one.

include tests/rig/rig.mk

$(eval $(call rig_program,orders))
SUITES += test-orders
