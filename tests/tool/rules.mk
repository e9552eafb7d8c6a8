# The tool's tests run it as an operator would. PYTEST_FLAGS='-k dump' chooses some.

PACKAGES.test-tool-basics = python3-xxhash
PACKAGES.test-tool = $(PACKAGES.test-tool-basics) prometheus tmux mandoc bash-completion systemd
PACKAGES.fuzz-dump = clang libclang-rt-dev

SUITES += test-tool fuzz-dump
SANITIZED += test-tool
CHECKS += test-tool-basics

TOOL_WORKER := $(BUILD)/tests/tool/worker
DUMP_FUZZER := $(BUILD)/tests/tool/fuzz-dump
FUZZ_DUMP_FLAGS ?= -seed=1 -runs=20000

$(call built,tests/tool): LOCAL_FLAGS = -Itools/larder -Wno-missing-field-initializers

$(TOOL_WORKER): $(call objects,tests/tool/worker.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

$(DUMP_FUZZER): tests/tool/fuzz_dump.c $(addprefix tools/larder/,dump/blocks.c dump/reader.c \
		dump/writer.c cli/buffer.c cli/fail.c output/escape.c) $(wildcard tools/larder/dump/*.h) \
		$(LIB_STATIC)
	@mkdir -p $(@D)
	clang -std=gnu11 -D_GNU_SOURCE -Iinclude -Itools/larder -O1 -g -fno-sanitize-recover=all \
		-fsanitize=fuzzer,address,undefined -o $@ $(filter %.c %.a,$^) $(LIB_LIBS) -lbsd -lxxhash

.PHONY: test-tool test-tool-basics fuzz-dump
test-tool: $(addprefix $(BUILD)/,bin/larder man/larder.1 man/larder.3) $(TOOL_WORKER)
	BUILD=$(abspath $(BUILD)) VARIANT='$(VARIANT)' LIB_LIBS='$(LIB_LIBS)' \
		/usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/tool $(PYTEST_FLAGS)

test-tool-basics: $(BUILD)/bin/larder $(TOOL_WORKER)
	$(PYTEST) tests/tool/test_keys.py tests/tool/test_lifecycle.py

# For longer: make fuzz-dump FUZZ_DUMP_FLAGS=-max_total_time=600
fuzz-dump: $(DUMP_FUZZER)
	$< -verbosity=0 -timeout=60 -malloc_limit_mb=16 -artifact_prefix=$<- $(FUZZ_DUMP_FLAGS)
