# The near cache's benchmarks.
#   make bench-near      its rows of `make bench`
#   make bench-scaling   the tables of docs/scaling.md

PACKAGES.bench-near = $(PACKAGES.python) redis-server redis-tools python3-redis python3-hiredis
PACKAGES.bench-scaling = $(PACKAGES.bench-near)
BENCHES += bench-near

.PHONY: bench-near bench-scaling
bench-near bench-scaling: bench-%: python $(BUILD)/bin/larder
	PATH=$(abspath $(BUILD)/bin):$$PATH $(RUN_PYTHON) tools/scaling/$*.py
