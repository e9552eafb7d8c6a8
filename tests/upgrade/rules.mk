# Rebuilding a cache, and upgrading one of release 0.1.0, which is built from the repository's
# history. In a checkout without that commit, the tests that need it are skipped.

PACKAGES.test-upgrade = git

OLD_COMMIT := 9b5cd29
export OLD_RELEASE ?= $(abspath $(BUILD))/0.1.0

$(eval $(call check_program,upgrade,$(LIB_OBJECTS),-Isrc))
SUITES += test-upgrade
SANITIZED += test-upgrade

test-upgrade: export NEW_BUILD = $(abspath $(BUILD))
test-upgrade: $(BUILD)/bin/larder $(LIB_SHARED)
test-upgrade test-sanitized: $(OLD_RELEASE)/built

# It has none of this build's variables, and git's own message says if the commit is missing.
$(OLD_RELEASE)/built:
	@mkdir -p $(@D)
	if git cat-file -e $(OLD_COMMIT); then \
		git archive $(OLD_COMMIT) | tar -x -C $(@D) && \
		env -i PATH="$$PATH" make --silent -C $(@D) CFLAGS=-O1 \
			build/lib/liblarder.so build/bin/larder && \
		touch $@; \
	fi
