# The Ruby gem: on its own, under Rails, under Puma and Unicorn, and as users install it.
# MINITEST_FLAGS='-n /lock/' chooses among the tests, and RUBY_TESTS='cache store' among the files.

PACKAGES.test-ruby = $(PACKAGES.ruby) $(PACKAGES.python) $(PACKAGES.php) php-cli ruby-minitest \
	ruby-railties ruby-rack-attack puma unicorn bundler git ccache

SUITES += test-ruby
RUBY_TESTS ?= $(patsubst tests/ruby/%_test.rb,%,$(wildcard tests/ruby/*_test.rb))

.PHONY: test-ruby
test-ruby: ruby python php $(BUILD)/bin/larder
	BUILD=$(abspath $(BUILD)) PYTHON=$(PYTHON) $(RUN_RUBY) -Itests/ruby $(RUBY_TESTS:%=-r%_test) \
		-e '' -- --no-plugins $(MINITEST_FLAGS)
