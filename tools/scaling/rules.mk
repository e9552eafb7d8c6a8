# The near cache's benchmarks.
#   make bench-near      its rows of `make bench`
#   make bench-scaling   the tables of docs/scaling.md

PACKAGES += redis-server redis-tools python3-redis python3-hiredis
BENCHES += bench-near

.PHONY: bench-near bench-scaling
bench-near bench-scaling: bench-%: python $(BUILD)/bin/larder
	PATH=$(abspath $(BUILD)/bin):$$PATH $(RUN_PYTHON) tools/scaling/$*.py
