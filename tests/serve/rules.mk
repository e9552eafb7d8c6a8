# `larder serve`: its replies beside Redis's, its promises, and real clients.

PACKAGES.test-serve = redis-server redis-tools systemd
PACKAGES.test-serve-clients = redis-tools prometheus-redis-exporter python3-redis python3-django \
	python3-django-redis nodejs node-redis php-cli php-redis ruby-activesupport ruby-redis
PACKAGES.fuzz-parser = clang libclang-rt-dev

SUITES += test-serve test-serve-clients fuzz-parser
SANITIZED += test-serve

PARSER_FUZZER := $(BUILD)/tests/serve/fuzz-parser
FUZZ_PARSER_FLAGS ?= -seed=1 -runs=100000

$(call built,tests/serve): LOCAL_FLAGS = -Itools/larder

$(PARSER_FUZZER): tests/serve/fuzz_parser.c $(addprefix tools/larder/,verbs/parser.c verbs/words.c \
		verbs/reply.c cli/buffer.c cli/fail.c output/escape.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	clang -std=gnu11 -D_GNU_SOURCE -Iinclude -Itools/larder -O1 -g -fno-sanitize-recover=all \
		-fsanitize=fuzzer,address,undefined -o $@ $^ $(LIB_LIBS)

.PHONY: test-serve test-serve-clients fuzz-parser
test-serve: $(BUILD)/bin/larder
	$(PYTEST) tests/serve --ignore tests/serve/test_clients.py

test-serve-clients: $(BUILD)/bin/larder
	$(PYTEST) tests/serve/test_clients.py

# For longer: FUZZ_PARSER_FLAGS=-max_total_time=600
fuzz-parser: $(PARSER_FUZZER)
	rm -rf $<.corpus && mkdir $<.corpus
	printf '\3*2\r\n$$3\r\nGET\r\n$$1\r\nk\r\nSET k "a b"\r\n*0\r\n' >$<.corpus/start
	$< -verbosity=0 -max_len=512 -artifact_prefix=$<- $(FUZZ_PARSER_FLAGS) $<.corpus
