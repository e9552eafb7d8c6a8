# Rebuilding a cache, and upgrading one of release 0.1.0, which is built from the repository's
# history. In a checkout without that commit, the tests that need it are skipped.

PACKAGES.test-upgrade = git

# The sanitized run inherits these two: a program of 0.1.0 could not load a sanitized library.
export OLD_RELEASE ?= $(abspath $(BUILD))/0.1.0
export NEW_RELEASE ?= $(abspath $(BUILD))

$(eval $(call check_program,upgrade,$(LIB_OBJECTS),-Isrc))
SUITES += test-upgrade
SANITIZED += test-upgrade

UPGRADE_NEEDS := $(OLD_RELEASE)/built $(BUILD)/bin/larder $(LIB_SHARED)
test-sanitized: $(UPGRADE_NEEDS)
test-upgrade: $(if $(VARIANT),,$(UPGRADE_NEEDS))

# Its tool is linked with its shared library, so that it can also be run on this one.
$(OLD_RELEASE)/built:
	@mkdir -p $(@D)
	if git cat-file -e $(OLD_COMMIT); then \
		git archive $(OLD_COMMIT) | tar -x -C $(@D) && \
		env -i PATH="$$PATH" make --silent -C $(@D) CFLAGS=-O1 build/lib/liblarder.so && \
		env -i PATH="$$PATH" make --silent -C $(@D) CFLAGS=-O0 build/bin/larder \
			LIB_STATIC=build/lib/unused LDLIBS='-Lbuild/lib -llarder' -o build/lib/unused && \
		touch $@; \
	fi
