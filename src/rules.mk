# The library. Programs in this tree link $(LIB_STATIC), and $(LINK) adds what that needs.

PACKAGES.all += liburcu-dev libbsd-dev libxxhash-dev liblz4-dev

LIB_SOURCES := $(filter-out src/bindings/%,$(wildcard src/*/*.c src/admin/*/*.c))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
LIB_LIBS := -llz4 -pthread
LIB_STATIC := $(BUILD)/lib/liblarder.a
LIB_SHARED := $(BUILD)/lib/liblarder.so
SONAME := liblarder.so.0
OBJCOPY ?= objcopy
# musl has no cache of libraries, and Alpine's ldconfig fails when it is given no folder.
LDCONFIG = $(if $(DESTDIR),,$(and $(filter 0,$(shell id -u)),$(wildcard /etc/ld.so.cache),ldconfig))

PROGRAMS += $(LIB_STATIC) $(LIB_SHARED)
INSTALLS += install-library

$(foreach room,$(sort $(dir $(LIB_SOURCES))),$(call built,$(room:/=))): \
	LOCAL_FLAGS = -Isrc -fPIC -fvisibility=hidden -fno-plt -fno-semantic-interposition

# One object whose inner names are local, so that the archive too exports larder_* alone.
$(BUILD)/lib/larder.o: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --localize-hidden $@

$(LIB_STATIC): $(BUILD)/lib/larder.o
	$(AR) rcs $@ $<
	$(call say,Built $@)

# Never unloaded, as its fork handlers stay registered.
$(LIB_SHARED): $(BUILD)/lib/larder.o src/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete,--version-script=src/exports.map
	ln -sf $(@F) $(@D)/$(SONAME)
	$(call say,Built $@)

.PHONY: install-library
install-library: $(LIB_STATIC) $(LIB_SHARED)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include include/larder.h
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include/larder include/larder/*.h
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(LIB_STATIC)
	install -m755 $(LIB_SHARED) $(DESTDIR)$(LIBDIR)/liblarder.so.$(VERSION)
	ln -sf liblarder.so.$(VERSION) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/liblarder.so
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBS@|$(LIB_LIBS)|' src/larder.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/larder.pc
	$(LDCONFIG)
