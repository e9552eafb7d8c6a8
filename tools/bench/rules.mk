# The benchmark. `make bench` runs larder-bench, then each target that a part adds to BENCHES.
#   make bench [TRACES=folder] [BENCH_FLAGS='--markdown gets']
#   make figures   writes the chart and the table of times in docs/performance.md
# BOOST_INCLUDE=folder tells any of the goals where boost/version.hpp is.

BENCH_LIBRARIES := liblmdb-dev libmemcached-dev
HEADER_PACKAGES += $(BENCH_LIBRARIES)
PACKAGES.test-bench = $(BENCH_LIBRARIES) redis-server memcached zstd nginx libnginx-mod-http-lua \
	libcache-fastmmap-perl php-cli php-apcu git
PACKAGES.bench = $(PACKAGES.test-bench) $(call packages,$(BENCHES))
PACKAGES.figures = $(PACKAGES.bench)

BENCH := $(BUILD)/bin/larder-bench
SUITES += test-bench
LINTS += lint-bench

$(BENCH) $(call built,tools/bench): private PKGS = \
	lmdb hiredis libmemcached liburcu-qsbr liburcu-cds libbsd
$(call built,tools/bench): LOCAL_FLAGS = -Itools/bench -DHOSTS_FOLDER='"$(abspath tools/bench/hosts)"' \
	-DLARDER_TOOL='"$(abspath $(BUILD)/bin/larder)"' -DLUA_FOLDER='"$(abspath $(LUA_BUILD))"'
$(BENCH): | $(BUILD)/bin/larder lua
$(BENCH): private LDLIBS += -lm
$(BENCH): $(call objects,$(wildcard tools/bench/*.c tools/bench/*/*.c)) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

# Boost's map, if a C++ compiler finds headers of 1.84, the first in which processes can share it.
BOOST_CXX = $(CXX) -std=gnu++20 $(CPPFLAGS) $(addprefix -isystem ,$(BOOST_INCLUDE))
BOOST_VERSION := $(shell echo BOOST_VERSION | \
	$(BOOST_CXX) -include boost/version.hpp -E -P -x c++ - 2>/dev/null | awk '$$1 + 0 >= 108400')
BOOST_MAP := tools/bench/peers/boost_map.cc
BOOST_OBJECT := $(BUILD)/obj/$(BOOST_MAP:.cc=.o)
# Its name changes with the headers, so that gaining or losing them links the program again.
BOOST_STAMP := $(BUILD)/bench/boost-$(or $(BOOST_VERSION),none)

$(BENCH): $(BOOST_STAMP)
ifneq ($(BOOST_VERSION),)
$(BENCH): $(BOOST_OBJECT)
$(BENCH): private LDLIBS += -lstdc++
endif

$(BOOST_STAMP):
	@mkdir -p $(@D)
	rm -f $(@D)/boost-*
	touch $@

# NDEBUG takes out Boost's assertions and its checks for reentrancy.
$(BOOST_OBJECT): $(BOOST_MAP) $(BOOST_STAMP)
	@mkdir -p $(@D)
	$(BOOST_CXX) -DNDEBUG -Iinclude -Wall -Wextra $(if $(WERROR),-Werror) $(CFLAGS) $(VARIANT) \
		-MMD -MP -c -o $@ $<

# Release 0.1.0, built with this build's compiler and flags, if git has it.
BENCH_OLD := $(BUILD)/bench/0.1.0
ifeq ($(shell git cat-file -t $(OLD_COMMIT) 2>/dev/null),commit)
$(BENCH): $(BENCH_OLD)/release.o
endif

$(BENCH_OLD)/build/lib/larder.o:
	@mkdir -p $(BENCH_OLD)
	git archive $(OLD_COMMIT) | tar -x -C $(BENCH_OLD)
	env -i PATH="$$PATH" make --silent -C $(BENCH_OLD) CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' \
		CFLAGS='$(CFLAGS)' VARIANT='$(VARIANT)' build/lib/larder.o

# Every object through which a contest calls larder. releases/contests.h tells why. A call that
# 0.1.0 lacks would reach the new library with an old handle, so the last line refuses it.
CONTEST_OBJECTS := $(call objects,$(addprefix tools/bench/,\
	releases/contests.c peers/larder.c harness/appends.c harness/members.c harness/util.c))
$(BENCH_OLD)/release.o: $(CONTEST_OBJECTS) $(BENCH_OLD)/build/lib/larder.o
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --redefine-sym this_release=old_release --keep-global-symbol old_release $@
	! nm --undefined-only $@ | grep ' larder_'

RUN_BENCH = $(BENCH) $(if $(TRACES),--traces '$(TRACES)') $(BENCH_FLAGS)
# Expanded in a recipe, when every rules.mk has been read. They run in turn, even under -j.
RUN_BENCHES = $(if $(BENCHES),$(MAKE) --silent --no-print-directory --jobs=1 $(BENCHES),true)

.PHONY: bench figures test-bench lint-bench
bench: $(BENCH)
	$(RUN_BENCH)
	+$(RUN_BENCHES)

figures: $(BENCH)
	$(RUN_BENCH) --chart docs/performance.svg --times $(BUILD)/times.md \
		gets misses sets incr mixed evicting rivals
	sed -i -e '/^<!-- make figures/r $(BUILD)/times.md' \
		-e '/^<!-- make figures/,/^$$/{/^|/d}' docs/performance.md

test-bench: $(BENCH) $(BUILD)/bin/larder
	BOOST_VERSION=$(BOOST_VERSION) $(PYTEST) tests/bench

lint-bench:
	clang-format --dry-run --Werror $(BOOST_MAP)
