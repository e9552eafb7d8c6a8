# make php                         the extension, as $(BUILD)/php/apcu.so
# make install-php [DESTDIR=...]   installs it as larder.so, beside any apcu.so of APCu's
# PHP_CONFIG chooses the PHP. phpize builds by config.m4 instead.

PACKAGES.php = php-dev
PACKAGES.install-php = $(PACKAGES.php)
PACKAGES.lint-php = php-codesniffer
PACKAGES.bench-php = $(PACKAGES.php) php-cli php-apcu
HEADER_PACKAGES += $(PACKAGES.php)

PHP_CONFIG ?= php-config
PHP_ROOT := src/bindings/php
PHP_EXTENSION := $(BUILD)/php/apcu.so

LINTS += lint-php
BENCHES += bench-php

.PHONY: php install-php lint-php bench-php

php: $(PHP_EXTENSION)

# PHP's macros declare parameters that few functions use.
$(call built,$(PHP_ROOT)): LOCAL_FLAGS = -fPIC -fvisibility=hidden -fno-plt \
	-Wno-unused-parameter $(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes))

# Exports get_module alone, and is never unloaded, like the shared library.
$(PHP_EXTENSION): $(call objects,$(wildcard $(PHP_ROOT)/*.c)) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL,-z,nodelete

install-php: $(PHP_EXTENSION)
	install -Dm644 $< $(DESTDIR)$(shell $(PHP_CONFIG) --extension-dir)/larder.so

# These are scripts, so the rules for a library's files are left out.
lint-php:
	phpcs -q --standard=PSR12 --exclude=PSR1.Files.SideEffects,PSR1.Classes.ClassDeclaration \
		$(filter src/% tests/%,$(call files,-name '*.php'))

bench-php: $(PHP_EXTENSION)
	php -n $(PHP_ROOT)/bench/compare.php $(abspath $<) $(filter --markdown,$(BENCH_FLAGS))
