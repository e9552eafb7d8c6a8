# Every step. DEPTH=n interrupts each point at n of its occurrences, and SCENARIO=n
# runs one row of scenarios.c.

include tests/rig/rig.mk

$(eval $(call rig_program,faults))
SUITES += test-faults
