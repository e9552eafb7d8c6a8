# The library with its fault points, in a world that the test controls. A folder of Check suites
# that includes this file becomes one program on it with
#
#   $(eval $(call rig_program,FOLDER))

ifndef RIG_FLAGS
RIG_FLAGS := -Isrc -Itests -DLARDER_FAULTS -include rig/collisions.h
RIG_LIBRARY := $(call objects,$(addprefix rigged/,$(LIB_SOURCES)))
RIG_OBJECTS := $(call objects,$(wildcard tests/rig/*.c))

# The library's calls of these go to world.c and platter.c.
RIG_REPLACES := clock_gettime time sched_getcpu sched_yield syscall pread pwrite fdatasync

$(BUILD)/obj/rigged/%.o: private LOCAL_FLAGS = $(RIG_FLAGS)
$(BUILD)/obj/rigged/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<
	$(OBJCOPY) $(foreach name,$(RIG_REPLACES),--redefine-sym $(name)=world_$(name)) $@

$(call built,tests/rig): PKGS = check
$(call built,tests/rig): LOCAL_FLAGS = $(RIG_FLAGS)

rig_program = $(call check_program,$(1),$(RIG_OBJECTS) $(RIG_LIBRARY),$(RIG_FLAGS))
endif
