# `make` builds build/hwprof. `make help` lists the other targets.

BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MODULES := base format symbolize events record report
LIBRARIES := libdw libelf libunwind-generic libzstd libxxhash
TEST_LIBRARIES := cmocka jansson

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -iquote . $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) -pthread $(CFLAGS) $(LDFLAGS)
# libiberty has no pkg-config file.
LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm $(LDLIBS)

sources_in = $(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*/*.c,$(1)))
objects_in = $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,$(1)))

TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))

.PHONY: all test clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/hwprof ## Build hwprof

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/modules.a: $(call objects_in,$(MODULES))
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/hwprof: $(call objects_in,cli) $(BUILD)/modules.a
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/tests/test_%: $(BUILD)/tests/test_%.o $(call objects_in,tests/support) $(BUILD)/modules.a
	$(LINK) -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs $(TEST_LIBRARIES))

test: $(BUILD)/hwprof $(TESTS) ## Build and run the tests
	@failed=; for test in $(TESTS); do $$test || failed="$$failed $${test##*/}"; done; \
	test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

clean: ## Remove what was built
	$(RM) -r $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
