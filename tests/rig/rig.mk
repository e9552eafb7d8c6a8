# The library with its fault points, in a world that the test controls. A folder of Check suites
# that includes this file becomes one program on it with
#
#   $(eval $(call rig_program,FOLDER))

ifndef RIG_FLAGS
RIG_FLAGS := -Isrc -Itests -DLARDER_FAULTS
RIG_LIBRARY := $(call objects,$(addprefix rigged/,$(LIB_SOURCES)))
RIG_OBJECTS := $(call objects,$(wildcard tests/rig/*.c))

# The library's calls of these go to world.c.
RIG_REPLACES := clock_gettime time sched_getcpu sched_yield syscall

$(BUILD)/obj/rigged/%.o: private LOCAL_FLAGS = $(RIG_FLAGS) -include rig/collisions.h
$(BUILD)/obj/rigged/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<
	$(OBJCOPY) $(foreach name,$(RIG_REPLACES),--redefine-sym $(name)=world_$(name)) $@

$(call built,tests/rig): PKGS = check
$(call built,tests/rig): LOCAL_FLAGS = $(RIG_FLAGS) -include rig/collisions.h

define rig_program
$(call built,tests/$(1)) $(BUILD)/tests/$(1): private PKGS = check
$(call built,tests/$(1)): LOCAL_FLAGS = $(RIG_FLAGS) -include rig/collisions.h

$(BUILD)/tests/$(1): $(call objects,$(wildcard tests/$(1)/*.c)) $(RIG_OBJECTS) $(TEST_SUPPORT) \
		$(RIG_LIBRARY)
	@mkdir -p $$(@D)
	$$(LINK)

.PHONY: test-$(1)
test-$(1): $(BUILD)/tests/$(1)
	$$<
endef
endif
