# `make lint` and `make format`.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

files_in = $(sort $(shell find $(wildcard $(1)) -type f $(2)))

PRODUCT_FILES := $(call files_in,$(MODULES) cli markers preload,-name '*.[ch]')
C_FILES := $(PRODUCT_FILES) $(call files_in,bench/programs demo tests,-name '*.[ch]')
FORMATTED_FILES := $(C_FILES) $(call files_in,bench/programs tests,-name '*.cpp')
SCRIPTS := .ci/run $(wildcard tools/*) $(call files_in,bench,-perm -u+x) \
	$(call files_in,bench packaging tests,-name '*sh' ! -name '*.zsh')
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter-out $(UNTIDIED_FILES),$(filter %.c,$(C_FILES))))

.PHONY: lint lint-format lint-includes lint-scripts lint-tidy format

# A make of its own, so that the checks run in parallel, and all of them, without being asked to.
lint: | $(AFTER_DEPS) ## Check formatting, includes, scripts, C and the HTML page
	+@$(IN_PARALLEL) lint-page lint-format lint-includes lint-scripts lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(FORMATTED_FILES)

lint-includes:
	@tools/check-includes $(PRODUCT_FILES)

lint-scripts:
	@shellcheck $(SCRIPTS)

lint-tidy: $(TIDY_STAMPS)

# Their tests give these on the command line.
$(BUILD)/lint/tests/programs/v8_version.ok: SOURCE_FLAGS += -DMAJOR=0 -DMINOR=0
$(BUILD)/lint/tests/programs/python/other_version.ok: SOURCE_FLAGS += -DVERSION=0

$(BUILD)/lint/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(SOURCE_FLAGS) -fno-caret-diagnostics
	@touch $@

format: format-page ## Format the sources in place
	@$(CLANG_FORMAT) -i $(FORMATTED_FILES)

-include $(wildcard $(TIDY_STAMPS:.ok=.d))
