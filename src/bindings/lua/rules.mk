# make lua                         resty.larder, in a folder for lua_package_path: $(BUILD)/lua
# make install-lua [DESTDIR=...]   installs it where LuaJIT looks, under PREFIX and LIBDIR

PACKAGES.lint-lua = lua-check

LUA_ROOT := src/bindings/lua
LUA_BUILD := $(BUILD)/lua
LUA_SHARE ?= $(PREFIX)/share/lua/5.1
LUA_LIB ?= $(LIBDIR)/lua/5.1
LUA_SOURCES := $(wildcard $(LUA_ROOT)/resty/*.lua $(LUA_ROOT)/resty/larder/*.lua)
LUA_HEADER := $(LUA_BUILD)/resty/larder/header.lua
LUA_MODULES := $(LUA_SOURCES:$(LUA_ROOT)/%=$(LUA_BUILD)/%) $(LUA_HEADER)
# The version in its name lets a reload take up a new release, beside the one that is loaded.
LUA_NATIVE := $(LUA_BUILD)/resty/larder/native-$(VERSION).so

LINTS += lint-lua

.PHONY: lua install-lua lint-lua

lua: $(LUA_MODULES) $(LUA_NATIVE)

$(LUA_BUILD)/%.lua: $(LUA_ROOT)/%.lua
	install -Dm644 $< $@

# The public headers, for the FFI. A status is declared an int, since LuaJIT would box an enum.
$(LUA_HEADER): $(wildcard include/*.h include/larder/*.h) $(LUA_ROOT)/rules.mk
	@mkdir -p $(@D)
	{ echo 'require("ffi").cdef([['; grep -v '^#include <\|^#pragma' include/larder.h; echo ']])'; \
		echo 'return {VERSION = LARDER_VERSION, KEY_MAX = LARDER_KEY_MAX}'; } | \
		$(CC) -E -P -Iinclude -o $@ -
	sed -i 's/^enum larder_status larder_/int larder_/' $@

# The module's own copy of the library. Never unloaded, like the shared library.
$(LUA_NATIVE): $(BUILD)/lib/larder.o
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-Bsymbolic,-z,nodelete

install-lua: lua
	install -Dm644 -t $(DESTDIR)$(LUA_SHARE)/resty $(LUA_BUILD)/resty/larder.lua
	install -Dm644 -t $(DESTDIR)$(LUA_SHARE)/resty/larder \
		$(filter $(LUA_BUILD)/resty/larder/%,$(LUA_MODULES))
	install -Dm644 -t $(DESTDIR)$(LUA_LIB)/resty/larder $(LUA_NATIVE)

lint-lua:
	luacheck --quiet --no-color $(call files,-name '*.lua')
