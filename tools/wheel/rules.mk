# make wheel   a wheel with the Python package and the `larder` command, in $(BUILD)/wheel
#
# It needs nothing but glibc. Build it on Debian or Ubuntu, whose packages have the notices.

PACKAGES.wheel = $(PACKAGES.python) python3-setuptools python3-wheel

WHEEL := $(BUILD)/wheel
WHEEL_TOOL := $(BUILD)/wheel-parts/larder
WHEEL_NATIVE := $(BUILD)/wheel-parts/$(notdir $(PYTHON_NATIVE))
# Debian has no archive of these, so the wheel carries them as shared libraries. smartcols must be
# one in any case: it is under the LGPL, which lets its user replace it.
WHEEL_SHARED := smartcols uriparser lzf
# Where pip puts those, beside the bin folder. Not in lib, which `pip install --target` leaves out.
WHEEL_LIBDIR := libexec/larder

# The archives that stand for some -l flags, apart from glibc's own.
archives = $(call library_files,$(filter-out $(WHEEL_SHARED) dl m pthread rt, \
	$(sort $(patsubst -l%,%,$(filter -l%,$(1))))),a)
WHEEL_TOOL_LIBS = $(call library_files,$(WHEEL_SHARED),so) \
	$(call archives,$(LIB_LIBS) $(shell pkg-config --static --libs $(TOOL_PKGS)))

# The old kind of run path goes before LD_LIBRARY_PATH, which may lead to other versions.
$(WHEEL_TOOL): $(call objects,tools/larder/main.c) $(TOOL_OBJECTS) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -s -o $@ $^ -Wl,--start-group $(WHEEL_TOOL_LIBS) -Wl,--end-group \
		-lm -ldl -pthread -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../$(WHEEL_LIBDIR)'

$(WHEEL_NATIVE): $(PYTHON_OBJECTS) $(LIB_STATIC) $(PYTHON_EXPORTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -s -o $@ $(PYTHON_OBJECTS) $(LIB_STATIC) \
		$(call archives,$(LIB_LIBS)) -pthread -shared -Wl,--version-script=$(PYTHON_EXPORTS)

# Of liburcu, only inline functions are compiled in, so a header stands for it.
.PHONY: wheel
wheel: $(WHEEL_TOOL) $(WHEEL_NATIVE)
	rm -rf $(WHEEL)
	PYTHONPATH=$(PYTHON_ROOT) $(PYTHON) -B tools/wheel/pack.py --output $(WHEEL) \
		--package $(PYTHON_FILES) $(WHEEL_NATIVE) --command $(WHEEL_TOOL) --libdir $(WHEEL_LIBDIR) \
		--linked $(WHEEL_TOOL_LIBS) $(shell pkg-config --variable=includedir liburcu)/urcu/uatomic.h \
		>$(BUILD)/wheel.log 2>&1 || { cat $(BUILD)/wheel.log; exit 1; }
	$(call say,Built the wheel in $(WHEEL))
