# The Python package. `make python` leaves it in $(BUILD)/python; pip builds it by pyproject.toml.

PACKAGES.python = python3-dev
PACKAGES.install-python = $(PACKAGES.python)
PACKAGES.lint-flake8 = flake8
PACKAGES.lint-mypy = mypy python3-django python3-flask-caching python3-setuptools python3-redis \
	python3-pymemcache python3-limits python3-dogpile.cache
PACKAGES.bench-python = $(PACKAGES.python) python3-django python3-flask-caching python3-redis \
	python3-hiredis python3-pymemcache python3-diskcache redis-server memcached
deps: PACKAGES.test-python += python3-flask-limiter python3-limits python3-dogpile.cache redis-server
HEADER_PACKAGES += $(PACKAGES.python)

PYTHON ?= /usr/bin/python3
PYTHON_ROOT := src/bindings/python
PYTHON_BUILD := $(BUILD)/python
PYTHON_FILES := $(wildcard $(addprefix $(PYTHON_ROOT)/larder/,*.py *.pyi py.typed))
PYTHON_OBJECTS := $(call objects,$(wildcard $(PYTHON_ROOT)/native/*.c))
PYTHON_EXPORTS := $(PYTHON_ROOT)/native/exports.map
# A free-threaded Python has no stable ABI, and its own suffix.
PYTHON_SUFFIX := $(shell $(PYTHON) -c 'from sysconfig import get_config_var as get; \
	print(get("EXT_SUFFIX") if get("Py_GIL_DISABLED") else ".abi3.so")' 2>/dev/null)
PYTHON_NATIVE := $(PYTHON_BUILD)/larder/_native$(PYTHON_SUFFIX)
# The metadata that pip would install. dogpile.cache finds its backend there.
PYTHON_INFO := larder_cache-$(VERSION).dist-info
PYTHON_INFO_FILES := $(addprefix $(PYTHON_BUILD)/$(PYTHON_INFO)/,METADATA entry_points.txt)
DOGPILE_ENTRY_POINT := larder = larder.dogpile:LarderBackend
# Runs Python with the built package, and leaves no bytecode behind.
RUN_PYTHON = PYTHONPATH=$(abspath $(PYTHON_BUILD)) PYTHONDONTWRITEBYTECODE=1 $(PYTHON)
# Where install-python puts it: the folder under PREFIX that this Python searches, if it has one.
PYTHON_SITE ?= $(firstword \
	$(filter $(PREFIX)/lib%,$(shell $(PYTHON) -c 'import site; print(*site.getsitepackages())')) \
	$(PREFIX)/lib/python$(shell $(PYTHON) -c 'import sysconfig as s; print(s.get_python_version())')/site-packages)

LINTS += lint-flake8 lint-mypy
BENCHES += bench-python

.PHONY: python install-python lint-flake8 lint-mypy bench-python

python: $(PYTHON_NATIVE) $(PYTHON_FILES:$(PYTHON_ROOT)/%=$(PYTHON_BUILD)/%) $(PYTHON_INFO_FILES)

$(call built,$(PYTHON_ROOT)): LOCAL_FLAGS = -fPIC -fvisibility=hidden -fno-plt \
	-isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

$(PYTHON_NATIVE): $(PYTHON_OBJECTS) $(LIB_STATIC) $(PYTHON_EXPORTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--version-script=$(PYTHON_EXPORTS)

$(PYTHON_BUILD)/%: $(PYTHON_ROOT)/%
	install -Dm644 $< $@

$(PYTHON_INFO_FILES) &: $(PYTHON_ROOT)/rules.mk
	rm -rf $(PYTHON_BUILD)/larder_cache-*.dist-info
	mkdir -p $(@D)
	printf 'Metadata-Version: 2.1\nName: larder-cache\nVersion: $(VERSION)\n' >$(@D)/METADATA
	printf '[dogpile.cache]\n$(DOGPILE_ENTRY_POINT)\n' >$(@D)/entry_points.txt

install-python: python
	install -Dm644 -t $(DESTDIR)$(PYTHON_SITE)/larder $(PYTHON_FILES) $(PYTHON_NATIVE)
	rm -rf $(DESTDIR)$(PYTHON_SITE)/larder_cache-*.dist-info
	install -Dm644 -t $(DESTDIR)$(PYTHON_SITE)/$(PYTHON_INFO) $(PYTHON_INFO_FILES)

lint-flake8:
	$(PYTHON) -m flake8 --max-line-length=100 $(call files,-name '*.py')

lint-mypy:
	$(PYTHON) -m mypy --cache-dir=$(BUILD)/mypy \
		$(PYTHON_ROOT) $(filter-out tests/% $(PYTHON_ROOT)/%,$(call files,-name '*.py'))

# -P, or the package beside the script would hide the built one.
bench-python: python
	$(RUN_PYTHON) -P $(PYTHON_ROOT)/bench.py
