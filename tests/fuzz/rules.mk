# Damaged files, through the library and the tool.
#
#   make fuzz FUZZ_SECONDS=3600    goes on from the inputs that earlier runs kept
#
# A failure leaves its input in $(FUZZ), and the fuzzer replays a file that it is given.

include tests/rig/rig.mk

PACKAGES.fuzz = $(PACKAGES) clang libclang-rt-dev
PACKAGES.test-fuzz = $(PACKAGES.fuzz)
SUITES += test-fuzz

FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_RUN = LARDER_TOOL=$(BUILD)/bin/larder $(FUZZ)/tests/fuzz -artifact_prefix=$(FUZZ)/ \
	-max_len=256 -len_control=0 -timeout=60 -verbosity=0 -print_funcs=0

$(call built,tests/fuzz) $(BUILD)/tests/fuzz: private PKGS = check
$(call built,tests/fuzz): LOCAL_FLAGS = $(RIG_FLAGS)

# libFuzzer brings the main().
$(BUILD)/obj/tests/fuzz/harness.o: $(call objects,tests/support/harness.c)
	$(OBJCOPY) --localize-symbol=main $< $@

$(BUILD)/tests/fuzz: $(call objects,$(wildcard tests/fuzz/*.c) tests/fuzz/harness.c) \
		$(RIG_OBJECTS) $(filter-out %/harness.o,$(TEST_SUPPORT)) $(RIG_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer

.PHONY: fuzzer fuzz test-fuzz
fuzzer: $(BUILD)/bin/larder
	$(MAKE) BUILD=$(FUZZ) CC=clang CFLAGS='-O1 -g' $(FUZZ)/tests/fuzz \
		VARIANT='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
			-fno-sanitize-coverage=trace-cmp'

fuzz: fuzzer
	@mkdir -p $(FUZZ)/corpus
	$(FUZZ_RUN) -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 $(FUZZ)/corpus

test-fuzz: fuzzer
	$(FUZZ_RUN) -seed=1 -runs=2500 -use_cmp=0
