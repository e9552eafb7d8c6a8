# resty.larder under Debian's nginx: beside lua_shared_dict, on its own, and with Python and PHP.

PACKAGES.test-lua = nginx libnginx-mod-http-lua lua-cjson php-cli $(PACKAGES.python) $(PACKAGES.php)

SUITES += test-lua

.PHONY: test-lua
test-lua: lua python php $(BUILD)/bin/larder
	$(PYTEST) tests/lua
