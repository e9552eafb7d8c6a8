# Snapshots of Redis and Valkey: from a real server, from fixtures that newer and older servers
# wrote, and from the tests' own writer. REDIS_SERVER names another server than the one on PATH.

PACKAGES.test-rdb = redis-server redis-tools python3-redis python3-xxhash
PACKAGES.fuzz-rdb = python3 clang libclang-rt-dev

SUITES += test-rdb fuzz-rdb
SANITIZED += test-rdb

RDB_FUZZER := $(BUILD)/tests/rdb/fuzz-rdb
FUZZ_RDB_FLAGS ?= -seed=1 -runs=20000

$(call built,tests/rdb): LOCAL_FLAGS = -Itools/larder -Wno-missing-field-initializers

$(RDB_FUZZER): private PKGS = liblzf libbsd
$(RDB_FUZZER): tests/rdb/fuzz_rdb.c $(filter-out %/explain.c,$(wildcard tools/larder/rdb/*)) \
		$(addprefix tools/larder/,dump/gather.c dump/gather.h cli/buffer.c cli/fail.c \
		cli/units.c output/escape.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	clang -std=gnu11 -D_GNU_SOURCE -Iinclude -Itools/larder -O1 -g -fno-sanitize-recover=all \
		-fsanitize=fuzzer,address,undefined -o $@ $(filter %.c %.a,$^) \
		$(call pkg,--cflags --libs) $(LIB_LIBS) -lm

.PHONY: test-rdb fuzz-rdb
test-rdb: $(BUILD)/bin/larder
	VARIANT='$(VARIANT)' $(PYTEST) tests/rdb

# It starts from a snapshot in each encoding. For longer: FUZZ_RDB_FLAGS=-max_total_time=600
fuzz-rdb: $(RDB_FUZZER)
	rm -rf $<.corpus
	/usr/bin/python3 -B tests/rdb/rdbfile.py $<.corpus
	$< -verbosity=0 -timeout=60 -max_len=8192 -malloc_limit_mb=64 -artifact_prefix=$<- \
		$(FUZZ_RDB_FLAGS) $<.corpus
