# The shell's tests. For more of the differential one:
# SHELL_SEEDS=200 make test-shell PYTEST_FLAGS='-k random'

PACKAGES.test-shell = redis-server redis-tools tmux
PACKAGES.fuzz-shell = python3 clang libclang-rt-dev

SUITES += test-shell fuzz-shell
SANITIZED += test-shell

SHELL_FUZZER := $(BUILD)/tests/shell/fuzz-shell
FUZZ_SHELL_FLAGS ?= -seed=1 -runs=5000

$(call built,tests/shell): LOCAL_FLAGS = -Itools/larder

# The shell and the verbs are instrumented, and the rest of the tool comes as it is built.
$(SHELL_FUZZER): private PKGS = $(TOOL_PKGS)
$(SHELL_FUZZER): tests/shell/fuzz_shell.c $(wildcard tools/larder/shell/* tools/larder/verbs/*) \
		$(BUILD)/bin/larder
	@mkdir -p $(@D)
	clang -std=gnu11 -D_GNU_SOURCE -Iinclude -Itools/larder -O1 -g -fno-sanitize-recover=all \
		-fsanitize=fuzzer,address,undefined -o $@ $(filter %.c,$^) \
		$(filter-out $(call objects,$(filter %.c,$^)),$(TOOL_OBJECTS)) $(LIB_STATIC) \
		$(call pkg,--cflags --libs) $(LIB_LIBS)

.PHONY: test-shell fuzz-shell
test-shell: $(BUILD)/bin/larder
	BUILD=$(abspath $(BUILD)) /usr/bin/python3 -B -m pytest -q -p no:cacheprovider \
		tests/shell $(PYTEST_FLAGS)

# It starts from the differential test's commands. For longer: FUZZ_SHELL_FLAGS=-max_total_time=600
fuzz-shell: $(SHELL_FUZZER)
	rm -rf $<.corpus
	/usr/bin/python3 -B tests/shell/commands.py $<.corpus
	$< -verbosity=0 -timeout=60 -max_len=2048 -artifact_prefix=$<- $(FUZZ_SHELL_FLAGS) $<.corpus
