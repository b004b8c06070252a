# BPF programs. clang builds NAME.bpf.c, and the result is linked in as `const struct bytes NAME_bpf`.
# Without clang those bytes are empty, and hwprof does without the programs.

BPF_CC ?= $(shell command -v clang)

# The kernel's headers are those of the machine that CC compiles for.
BPF_TARGET = $(shell $(CC) -dumpmachine)
BPF_INCLUDES = $(shell $(CC) -E -v -xc /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|-idirafter \1|p')
# -g makes the type information by which the kernel fills in the offsets of its own structures.
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu17 -O2 -g -fdebug-compilation-dir=. -ffreestanding -iquote . \
	$(BPF_INCLUDES) -D__$(firstword $(subst -, ,$(BPF_TARGET)))__

$(BUILD)/%.bpf.elf: %.bpf.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(if $(BPF_CC),$(BPF_CC) $(BPF_FLAGS) $(filter-out -Wmissing-prototypes,$(WARNINGS)) \
		-MMD -MP -c -o $@ $<,@echo 'no clang: building without $<'; : >$@)

$(BUILD)/%.bpf.bytes.c: $(BUILD)/%.bpf.elf
	@{ echo '#include "base/bytes.h"'; \
	echo 'static const _Alignas(8) uint8_t elf[] = {'; \
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
	echo '0 };'; \
	echo 'const struct bytes $(*F)_bpf = { elf, sizeof(elf) - 1 };'; } >$@

$(patsubst %.c,$(BUILD)/%.o,$(filter %.bpf.c,$(call sources_in,$(MODULES)))): %.o: %.bytes.c
	$(COMPILE) -c -o $@ $<

$(BUILD)/lint/%.bpf.ok: %.bpf.c $(BUILD)/%.bpf.elf .clang-tidy
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet --checks=-performance-no-int-to-ptr $< -- $(BPF_FLAGS) -fno-caret-diagnostics
	@touch $@
