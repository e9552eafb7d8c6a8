# The command line tool, with its manual pages, bash completion and benchmark.

PACKAGES.all += libjansson-dev libsmartcols-dev libncurses-dev libedit-dev libhiredis-dev \
	liburiparser-dev liblzf-dev liblua5.1-0-dev

TOOL := $(BUILD)/bin/larder
TOOL_PKGS := libbsd jansson smartcols libxxhash ncursesw libedit hiredis liburiparser liblzf lua5.1 libmd
# Everything without a main(), which the manual's generator links too.
TOOL_OBJECTS := $(call objects,tools/larder/commands.c \
	$(filter-out %/main.c,$(wildcard tools/larder/*/*.c)))
TOOL_MANUAL := $(BUILD)/bin/larder-manual
TOOL_BENCH := $(BUILD)/bin/larder-tool-bench
TOOL_BENCH_ITEMS ?= 1000000 10000000
MAN_PAGES := $(BUILD)/man/larder.1 $(BUILD)/man/larder.3

PROGRAMS += $(TOOL) $(MAN_PAGES)
INSTALLS += install-tool
BENCHES += bench-tool
# No test runs it, but it must build.
suites: $(TOOL_BENCH)

$(call built,tools/larder): LOCAL_FLAGS = -Itools/larder -Wno-missing-field-initializers
$(call built,tools/larder): PKGS = $(TOOL_PKGS)

$(TOOL): $(call objects,tools/larder/main.c) $(TOOL_OBJECTS)
$(TOOL_MANUAL): $(call objects,tools/larder/manual/main.c) $(TOOL_OBJECTS)
$(TOOL_BENCH): $(call objects,tools/larder/bench/main.c)
$(TOOL) $(TOOL_MANUAL) $(TOOL_BENCH): private PKGS = $(TOOL_PKGS)
$(TOOL) $(TOOL_MANUAL) $(TOOL_BENCH): $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK) -lm
	$(if $(filter $(TOOL),$@),$(call say,Built $@))

$(BUILD)/man/%: tools/larder/manual/%.in $(TOOL_MANUAL)
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< | $(TOOL_MANUAL) >$@

.PHONY: install-tool bench-tool
install-tool: $(TOOL) $(MAN_PAGES)
	install -Dm755 -t $(DESTDIR)$(PREFIX)/bin $(TOOL)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/man/man1 $(filter %.1,$^)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/man/man3 $(filter %.3,$^)
	install -Dm644 tools/larder/completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/larder
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/larder \
		$(addprefix tools/larder/monitoring/,alerts.yml dashboard.json)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system $(wildcard tools/larder/*/*.timer)
	for unit in $(wildcard tools/larder/*/*.service.in); do \
		sed 's|@PREFIX@|$(PREFIX)|' $$unit | install -m644 /dev/stdin \
			$(DESTDIR)$(PREFIX)/lib/systemd/system/$$(basename $$unit .in) || exit; \
	done

bench-tool: $(TOOL_BENCH) $(TOOL)
	$(TOOL_BENCH) $(TOOL) $(BUILD)/bench.dump $(TOOL_BENCH_ITEMS)
