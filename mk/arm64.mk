# `make test-arm64`: the tests, cross-built and run on emulated Arm machines that have a PMU.

# The test programs, longest first, and which of their tests to run.
ARM64_TESTS ?= cases record unwind jit pmu symbols
ARM64_PATTERN ?= *
# `max` signs return addresses. Graviton2's core, which does not, is neoverse-n1.
ARM64_CPU ?= max,pauth-impdef=on
# An instruction takes 2^N ns of the guest's time, so a test that burns 200 ms ends sooner with a
# higher N. But a recorder must keep up with a JIT, and a single-stepped read of the clock starts
# again at each tick.
ARM64_SLOWNESS := 2
run-arm64-jit run-arm64-unwind: ARM64_SLOWNESS := 0

ARM64_HOST_PACKAGES := qemu-system-arm gcc-aarch64-linux-gnu g++-aarch64-linux-gnu cpio pkgconf
ARM64_GUEST_PACKAGES := $(filter lib% %-dev,$(PACKAGES)) libstdc++6 \
	busybox-static coreutils dash diffutils grep mount sed util-linux xz-utils

ARM64 := $(abspath $(BUILD))/arm64
ARM64_ROOT := $(ARM64)/debian/root
ARM64_STAMP := $(ARM64_ROOT)/packages-$(firstword $(shell echo $(ARM64_GUEST_PACKAGES) | cksum))
ARM64_RUNS := $(addprefix run-arm64-,$(ARM64_TESTS))

.PHONY: test-arm64 $(ARM64_RUNS)

$(ARM64_STAMP): tools/arm64-sysroot | $(AFTER_DEPS)
	tools/install-packages $(ARM64_HOST_PACKAGES)
	tools/arm64-sysroot $(ARM64)/debian $(ARM64_GUEST_PACKAGES)
	@touch $@

test-arm64: $(ARM64_STAMP) ## Run the tests on emulated Arm machines (Debian)
	+@PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(IN_PARALLEL) BUILD=$(ARM64) SANITIZE= AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' $(ARM64_RUNS)

# For the make above, whose BUILD is the cross build. Each program gets a machine of its own.
$(ARM64_RUNS): run-arm64-%: $(BUILD)/hwprof $(BUILT_PRELOADS) $(BUILD)/tests/test_%
	tools/arm64-boot $(BUILD) $(ARM64_CPU) $(ARM64_SLOWNESS) $* '$(ARM64_PATTERN)'
