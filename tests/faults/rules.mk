# Fault injection. DEPTH=n interrupts each point at n of its occurrences, and
# SCENARIO='GIVEN / WHEN' runs the rows of scenarios.c that match, with the shell's wildcards.
# RACE='GIVEN / CALL / RIVAL' does the same for those of races.c.

include tests/rig/rig.mk

$(eval $(call rig_program,faults))
SUITES += test-faults
CHECKS += test-traps

.PHONY: test-traps
test-traps: $(BUILD)/tests/faults
	CK_RUN_CASE=traps $<
	CK_RUN_CASE=trees $<
	CK_RUN_CASE=upkeep $<
	CK_RUN_CASE=spills $<
