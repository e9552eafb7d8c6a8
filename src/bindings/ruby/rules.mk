# make ruby                         the gem's files, in $(BUILD)/ruby: a folder for the load path
# make install-ruby [DESTDIR=...]   installs them where this Ruby looks, in its site folders
# RUBY chooses the Ruby. `gem install` builds by ext/extconf.rb instead.

PACKAGES.ruby = ruby ruby-dev
PACKAGES.install-ruby = $(PACKAGES.ruby)
PACKAGES.lint-rubocop = rubocop
PACKAGES.lint-rbs = ruby
PACKAGES.bench-ruby = $(PACKAGES.ruby) ruby-activesupport ruby-redis ruby-hiredis redis-server
HEADER_PACKAGES += $(PACKAGES.ruby)

RUBY ?= ruby
ruby_config = $(shell $(RUBY) -e 'print RbConfig::CONFIG["$(1)"]')
RUBY_ROOT := src/bindings/ruby
RUBY_BUILD := $(BUILD)/ruby
RUBY_FILES := $(shell cd $(RUBY_ROOT)/lib && find * -name '*.rb')
RUBY_NATIVE := $(RUBY_BUILD)/larder/native.so
RUBY_LIBDIR ?= $(call ruby_config,sitelibdir)
RUBY_ARCHDIR ?= $(call ruby_config,sitearchdir)
# Runs Ruby with the built gem.
RUN_RUBY = RUBYLIB=$(abspath $(RUBY_BUILD))$${RUBYLIB:+:$$RUBYLIB} $(RUBY)

LINTS += lint-rubocop lint-rbs
BENCHES += bench-ruby

.PHONY: ruby install-ruby lint-rubocop lint-rbs bench-ruby

ruby: $(RUBY_NATIVE) $(addprefix $(RUBY_BUILD)/,$(RUBY_FILES))

# Ruby fixes the parameters of a method and of a callback, and some go unused.
$(call built,$(RUBY_ROOT)): LOCAL_FLAGS = -fPIC -fvisibility=hidden -fno-plt -Wno-unused-parameter \
	-isystem $(call ruby_config,rubyhdrdir) -isystem $(call ruby_config,rubyarchhdrdir)

$(RUBY_NATIVE): $(call objects,$(wildcard $(RUBY_ROOT)/ext/*.c)) $(LIB_STATIC) \
		$(RUBY_ROOT)/ext/exports.map
	@mkdir -p $(@D)
	$(LINK) -shared -lm -Wl,--version-script=$(filter %.map,$^)

$(RUBY_BUILD)/%.rb: $(RUBY_ROOT)/lib/%.rb
	install -Dm644 $< $@

install-ruby: ruby
	for file in $(RUBY_FILES); do \
		install -Dm644 $(RUBY_BUILD)/$$file $(DESTDIR)$(RUBY_LIBDIR)/$$file || exit; done
	install -Dm644 -t $(DESTDIR)$(RUBY_ARCHDIR)/larder $(RUBY_NATIVE)

lint-rubocop:
	rubocop --cache false --format quiet larder.gemspec $(call files,-name '*.rb' -o -name '*.ru')

# Debian names Ruby's rbs command after Ruby's version. tests/ruby checks the signatures in use.
lint-rbs:
	$(RUBY) -e 'load Gem.bin_path("rbs", "rbs")' -- -I $(RUBY_ROOT)/sig validate --silent

bench-ruby: ruby
	$(RUN_RUBY) $(RUBY_ROOT)/bench.rb
