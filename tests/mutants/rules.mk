# Shows that the tests can fail. It builds the library once for each mutant, so it is not in CI.
#
#   make mutants [MUTANTS='pin twin']    those whose names have any of these words

PACKAGES.mutants = $(PACKAGES) rsync

.PHONY: mutants
mutants:
	/usr/bin/python3 -B tests/mutants/run.py $(BUILD)/mutants $(MUTANTS)
