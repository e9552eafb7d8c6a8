# What the tests share. A folder of Check suites becomes one program, $(BUILD)/tests/FOLDER, with
#
#   $(eval $(call check_program,FOLDER))
#
# and `make test-FOLDER` runs it. CK_RUN_CASE=file picks one file's tests. A second and a third
# argument give what to link in place of the library, and more flags.

PACKAGES += check python3-pytest procps

# Takes folders or files. PYTEST_FLAGS='-k dump' chooses among their tests.
PYTEST = BUILD=$(abspath $(BUILD)) $(RUN_PYTHON) -m pytest -q $(PYTEST_FLAGS)

TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
$(call built,tests/support): PKGS = check
$(call built,tests/support): LOCAL_FLAGS = -Itests

define check_program
$(call built,tests/$(1)) $(BUILD)/tests/$(1): private PKGS = check
$(call built,tests/$(1)): LOCAL_FLAGS = -Itests $(3)

$(BUILD)/tests/$(1): $(call objects,$(wildcard tests/$(1)/*.c)) $(TEST_SUPPORT) \
		$(or $(2),$(LIB_STATIC))
	@mkdir -p $$(@D)
	$$(LINK)

.PHONY: test-$(1)
test-$(1): $(BUILD)/tests/$(1)
	$$<
endef
