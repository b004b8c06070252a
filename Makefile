# `make` builds build/hwprof. `make help` lists the other targets.

BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# Some distributions ask for link-time optimisation, which loses the symbols that assembly defines.
override CFLAGS += -fno-lto

MODULES := base os format symbolize unwind runtimes events metrics record profile report push compare stat machine
LIBRARIES := libdw libelf libunwind-generic libzstd libxxhash liblzma zlib libmd ncursesw libbpf
TEST_LIBRARIES := cmocka jansson

# Debian's and Ubuntu's names. The tests need the last line.
PACKAGES := gcc clang libc6-dev make pkgconf \
	libbpf-dev libcapstone-dev libcurl4-openssl-dev libhwloc-dev libjansson-dev libmd-dev libncurses-dev \
	libdebuginfod-dev libdw-dev libelf-dev libiberty-dev liblzma-dev libpfm4-dev libunwind-dev libxxhash-dev libzstd-dev libzydis-dev zlib1g-dev \
	g++ libc6-dbg libcmocka-dev libpython3-dev python3

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

# pkg-config may not exist until `deps` has run, so each answer is asked for at its first use.
ask_once = $(eval $(1) := $$(shell $(PKG_CONFIG) $(2)))$($(1))
PKG_CFLAGS = $(call ask_once,PKG_CFLAGS,--cflags $(LIBRARIES))
PKG_LIBS = $(call ask_once,PKG_LIBS,--libs $(LIBRARIES))
PKG_TEST_LIBS = $(call ask_once,PKG_TEST_LIBS,--libs $(TEST_LIBRARIES))

SOURCE_FLAGS = -std=gnu17 -D_GNU_SOURCE -iquote . $(PKG_CFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(SANITIZERS) -pthread $(CPPFLAGS) $(CFLAGS)
# libiberty has no pkg-config file.
LINK = $(CC) $(SANITIZERS) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PKG_LIBS) -liberty -lm $(LDLIBS)

# Makes `make -j deps test` install before it compiles.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

sources_in = $(wildcard $(foreach depth,* */* */*/*,$(addsuffix /$(depth).c,$(1))))
objects_in = $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,$(1)))

# The test programs that `make test` runs.
TEST_PROGRAMS ?= $(patsubst tests/test_%.c,%,$(wildcard tests/test_*.c))
TESTS := $(addprefix $(BUILD)/tests/test_,$(TEST_PROGRAMS))

# The longest goes first.
TEST_RUNS := $(addprefix run-test_,$(filter cases,$(TEST_PROGRAMS)) $(filter-out cases,$(TEST_PROGRAMS)))

IN_PARALLEL = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --keep-going --output-sync \
	--no-print-directory

.PHONY: $(TEST_RUNS) all deps demo test clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/hwprof ## Build hwprof

deps: ## Install the packages that the build and the tests need (Debian, Ubuntu)
	tools/install-packages $(PACKAGES)

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/modules.a: $(call objects_in,$(MODULES))
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/hwprof: $(call objects_in,cli) $(BUILD)/modules.a
	$(LINK)

$(BUILD)/tests/test_%: $(BUILD)/tests/test_%.o $(call objects_in,tests/support) $(BUILD)/modules.a
	$(LINK) $(PKG_TEST_LIBS)

# A make of its own, so that the test programs run side by side, and all of them.
test: $(BUILD)/hwprof $(TESTS) ## Build and run the tests
	+@$(IN_PARALLEL) $(TEST_RUNS)

$(TEST_RUNS): run-%:
	@$(BUILD)/tests/$*

# Built as programs usually are, with no frame pointers and no debug information.
$(BUILD)/demo/wordfreq: demo/wordfreq.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -O2 -o $@ $<

demo: $(BUILD)/hwprof $(BUILD)/demo/wordfreq ## Profile a small bundled program
	$(BUILD)/hwprof record -g -o $(BUILD)/demo/hwprof.data $(BUILD)/demo/wordfreq
	$(BUILD)/hwprof report -i $(BUILD)/demo/hwprof.data --sort dso,sym --percent-limit 1

clean: ## Remove what was built
	$(RM) -r $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

include mk/preload.mk
include mk/arm64.mk
include mk/asan.mk
include mk/bench.mk
include mk/bpf.mk
include mk/fuzz.mk
include mk/markers.mk
include mk/install.mk
include mk/groups.mk
include mk/lint.mk
include mk/page.mk
include mk/tsan.mk
-include $(patsubst %.o,%.d,$(call objects_in,$(MODULES) cli tests bench))
