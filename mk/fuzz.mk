# `make fuzz`: each libFuzzer target in tests/fuzz, in turn, under AddressSanitizer and UBSan.

FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang

FUZZ := $(BUILD)/fuzz

.PHONY: fuzz fuzz-programs

fuzz: fuzz-programs $(BUILD)/hwprof $(BUILD)/tests/fuzz/trace_to_recipe ## Fuzz each parser for FUZZ_SECONDS (60)
	tests/fuzz/make-seeds.sh $(BUILD) $(FUZZ)
	tests/fuzz/run.sh $(FUZZ) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-programs: | $(AFTER_DEPS)
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC='$(FUZZ_CC)' CFLAGS='-O1 -g' \
		SANITIZE=fuzzer-no-link,address,undefined $(addprefix $(FUZZ)/fuzz_,$(FUZZ_TARGETS))

$(BUILD)/tests/fuzz/trace_to_recipe: $(BUILD)/tests/fuzz/trace_to_recipe.o $(BUILD)/modules.a
	$(LINK)

# For the make above, whose BUILD is the instrumented build.
$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/fuzz/support.o \
		$(BUILD)/tests/support/jvm_image.o $(BUILD)/tests/support/v8_image.o \
		$(filter-out %/main.o,$(call objects_in,cli)) $(BUILD)/modules.a
	$(LINK) -fsanitize=fuzzer
