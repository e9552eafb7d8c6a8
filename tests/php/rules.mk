# The PHP extension: beside Debian's APCu, on its own, under Symfony and under PHP-FPM.

PACKAGES.test-php = $(PACKAGES.php) php-cli php-fpm php-apcu php-igbinary php-symfony-cache \
	libfcgi-bin valgrind

SUITES += test-php

.PHONY: test-php
test-php: $(PHP_EXTENSION) $(LIB_SHARED) $(BUILD)/bin/larder
	BUILD=$(abspath $(BUILD)) /usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/php \
		$(PYTEST_FLAGS)
