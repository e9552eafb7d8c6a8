# make [all]   the libraries and the tool      make check   the tests that matter most, quickly
# make demo    a preforked server under load   make test    every test suite
# make bench   larder beside its peers         make lint    format and static checks
# make install PREFIX=/usr/local [DESTDIR=...]   and make uninstall, with the same variables
#
# `deps` before any goals installs the Debian packages that they need, as in `make deps demo`.
# `make deps GOALS='test lint'` only installs. V=1 shows the commands.
# docs/contributing.md has the other goals.
#
# Each part's rules.mk adds to these lists:
#   PROGRAMS  what `make` builds        INSTALLS  targets of `make install`
#   SUITES    targets of `make test`    SANITIZED suites that run again under ASan and UBSan
#   CHECKS    targets of `make check`   LINTS     targets of `make lint`
#   PACKAGES.GOAL  the Debian packages that a goal needs beyond PACKAGES.all
#   PACKAGES       those that any test may need
#   HEADER_PACKAGES  those whose headers the part's C includes, which clang-tidy reads

VERSION := $(shell sed -n 's/^\#define LARDER_VERSION "\(.*\)"/\1/p' include/larder.h)
# Release 0.1.0, which the upgrade tests and the benchmark build.
OLD_COMMIT := 9b5cd29
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
BUILD ?= build
GOALS := $(MAKECMDGOALS)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes $(if $(WERROR),-Werror)
# VARIANT holds the flags of a special build, which also gets a BUILD folder of its own.
# PKGS, set per target, names the pkg-config packages that it uses.
pkg = $(if $(PKGS),$(shell pkg-config $(1) $(PKGS)))
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(VARIANT) \
	$(patsubst -I%,-isystem %,$(call pkg,--cflags)) $(LOCAL_FLAGS)
LINK = $(CC) $(CFLAGS) $(VARIANT) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	$(call pkg,--libs) $(LIB_LIBS) $(LDLIBS)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
library_files = $(foreach name,$(1),$(shell $(CC) -print-file-name=lib$(name).$(2)))
# A source is linted with the flags of its object: set them with $(call built,FOLDER).
built = $(BUILD)/obj/$(1)/% $(BUILD)/tidy/$(1)/%
files = $(sort $(shell find $(wildcard include src tools tests docs) $(1)))

# Reports progress in a recipe, except under `make --silent`.
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '$(1)')

ifneq ($(V),1)
.SILENT:
MAKEFLAGS += --no-print-directory
endif

PACKAGES.all := gcc libc6-dev pkg-config

.PHONY: all deps install uninstall check test suites test-sanitized
.PHONY: coverage coverage-report compile_commands.json
.PHONY: lint lint-format lint-tidy lint-shell format clean
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

# An sdist has no tests.
include src/rules.mk $(wildcard tests/rules.mk)
include $(sort $(wildcard src/bindings/*/rules.mk tools/*/rules.mk tests/*/rules.mk docs/rules.mk))

all: $(PROGRAMS)

install: $(INSTALLS)
	$(call say,Installed under $(DESTDIR)$(PREFIX))

# Every target named install-PART can be undone, with no rule of its own.
INSTALLED_PARTS = $(shell sed -n 's/^install-\([a-z0-9-]*\):.*/\1/p' $(filter %.mk,$(MAKEFILE_LIST)))
UNINSTALL = VERSION=$(VERSION) PREFIX=$(PREFIX) DESTDIR=$(DESTDIR) tools/uninstall.sh

uninstall:
	$(UNINSTALL) $(sort $(INSTALLED_PARTS))
	$(LDCONFIG)

uninstall-%:
	$(UNINSTALL) $*
	$(LDCONFIG)

# On every core, unless -j says otherwise.
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,--jobs=$(shell nproc)) --output-sync=target

check:
	$(MAKE) $(IN_PARALLEL) $(CHECKS)

test:
	$(MAKE) $(IN_PARALLEL) suites

suites: $(SUITES) test-sanitized

test-sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' \
		VARIANT='-fsanitize=address,undefined -fno-sanitize-recover=all' $(SANITIZED)

# Which lines of the library and the tool some suites run. Counts of earlier runs are dropped.
# A failed test fails the goal, but the report is still written.
COVERED ?= test-library
COVERAGE := $(BUILD)/coverage
coverage:
	mkdir -p $(COVERAGE)
	find $(COVERAGE) -name '*.gcda' -delete
	$(MAKE) $(IN_PARALLEL) --keep-going BUILD=$(COVERAGE) CFLAGS='-O1 -g' \
		VARIANT='--coverage -fprofile-update=atomic' $(COVERED); \
		status=$$?; $(MAKE) coverage-report && exit $$status

coverage-report:
	mkdir -p $(COVERAGE)/html
	gcovr --filter src/ --filter tools/ --print-summary --html-details $(COVERAGE)/html/index.html \
		$(COVERAGE)/obj
	$(call say,Wrote $(COVERAGE)/html/index.html)

# Each source's command, for clangd. They come from a dry run, so nothing is compiled.
compile_commands.json:
	mkdir -p $(BUILD)
	$(MAKE) --dry-run --always-make $(call objects,$(call files,-name '*.c')) >$(BUILD)/commands
	jq --null-input --raw-input --arg directory '$(CURDIR)' \
		'[inputs | {$$directory, command: ., file: capture(" -c -o .* (?<c>.*)").c}]' \
		$(BUILD)/commands >$@
	$(call say,Wrote $@)

packages = $(foreach goal,$(1),$(PACKAGES.$(goal)))
PACKAGES.check = $(PACKAGES) $(call packages,$(CHECKS))
PACKAGES.test = $(PACKAGES) $(call packages,$(SUITES))
PACKAGES.coverage = gcovr $(PACKAGES) $(call packages,$(COVERED))
PACKAGES.compile_commands.json = jq $(PACKAGES) $(HEADER_PACKAGES)
PACKAGES.format = clang-format
PACKAGES.lint = $(PACKAGES.format) clang-tidy shellcheck $(PACKAGES) $(HEADER_PACKAGES) \
	$(call packages,$(LINTS))

# Goals after `deps` must not start before it ends.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
deps:
	$(if $(filter 0,$(shell id -u)),,sudo) tools/deps.sh $(if $(filter 1,$(V)),--verbose )$(sort \
		$(call packages,all $(GOALS)) $(if $(filter test-%,$(GOALS)),$(PACKAGES)))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The analyser's default depth takes half a minute on some files.
$(BUILD)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(filter-out $(CC),$(COMPILE)) \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=10000
	@touch $@

lint: lint-format lint-tidy lint-shell $(LINTS)

lint-format:
	clang-format --dry-run --Werror $(call files,-name '*.[ch]')

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(call files,-name '*.c'))

lint-shell:
	shellcheck .ci/run $(call files,-name '*.sh' -o -name '*.bash')

format:
	clang-format -i $(call files,-name '*.[ch]')

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
