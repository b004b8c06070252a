# The library that the ptrace sampler preloads, laid out under $(BUILD) as under a prefix.

PRELOAD_LIBRARY := lib/hwprof/libhwprof-preload.so

all test: $(BUILD)/$(PRELOAD_LIBRARY)

# The recorder starts the command as the library starts its children.
$(BUILD)/modules.a: $(BUILD)/preload/program.o $(BUILD)/preload/environment.o
-include $(wildcard $(BUILD)/preload/*.d)

# -O2: a tail call keeps a wrapper out of the program's stacks.
# -fno-delete-null-pointer-checks: programs pass NULL where the C library's headers forbid it.
# -fcf-protection=none: its vfork would not work with a shadow stack.
# initfirst: it restores the environment before any other constructor can see it.
$(BUILD)/$(PRELOAD_LIBRARY): $(wildcard preload/*.[ch]) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK_SHARED) -O2 -fvisibility=hidden -fno-delete-null-pointer-checks -fcf-protection=none \
		-Wl,-z,initfirst
