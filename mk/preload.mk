# The library that the ptrace sampler preloads, and the build of it that also samples the heap. They
# are laid out under $(BUILD) as under a prefix.

PRELOAD_LIBRARIES := lib/hwprof/libhwprof-preload.so lib/hwprof/libhwprof-heap.so
BUILT_PRELOADS := $(addprefix $(BUILD)/,$(PRELOAD_LIBRARIES))

all test: $(BUILT_PRELOADS)

# The recorder starts the command as the library starts its children.
$(BUILD)/modules.a: $(BUILD)/preload/program.o $(BUILD)/preload/environment.o
-include $(wildcard $(BUILD)/preload/*.d)

# -O2: a tail call keeps a wrapper out of the program's stacks.
# -fno-delete-null-pointer-checks: programs pass NULL where the C library's headers forbid it.
# -fcf-protection=none: its vfork would not work with a shadow stack.
# initfirst: it restores the environment before any other constructor can see it.
# -fno-builtin-*: the wrappers of these are not to be taken for them.
# separate-code: it makes its symbol table writable for a moment, which its code must never be.
$(BUILT_PRELOADS): $(wildcard preload/*.[ch] runtimes/python/*.h) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK_SHARED) -O2 -fvisibility=hidden -fno-delete-null-pointer-checks -fcf-protection=none \
		-fno-builtin-malloc -fno-builtin-realloc -Wl,-z,initfirst,-z,separate-code

$(BUILD)/lib/hwprof/libhwprof-heap.so: $(wildcard preload/heap/*.[ch])
