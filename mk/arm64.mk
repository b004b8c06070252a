# `make test-arm64`: the tests, cross-built and run on an emulated Arm machine that has a PMU.

ARM64 := $(abspath $(BUILD))/arm64
ARM64_ROOT := $(ARM64)/debian/root

# Each is a test program, or PROGRAM:PATTERN for some of its tests.
ARM64_TESTS ?= unwind pmu cases record symbols jit
# `max` signs return addresses. Graviton2's core, which does not, is neoverse-n1.
ARM64_CPU ?= max,pauth-impdef=on

ARM64_HOST_PACKAGES := qemu-system-arm gcc-aarch64-linux-gnu g++-aarch64-linux-gnu cpio pkgconf
ARM64_GUEST_PACKAGES := $(filter lib% %-dev,$(PACKAGES)) libstdc++6 \
	busybox-static coreutils dash diffutils grep mount sed util-linux xz-utils
ARM64_PROGRAMS := $(ARM64)/hwprof \
	$(sort $(foreach test,$(ARM64_TESTS),$(ARM64)/tests/test_$(firstword $(subst :, ,$(test)))))

.PHONY: test-arm64

$(ARM64)/debian/done: Makefile mk/arm64.mk tools/arm64-sysroot
	tools/install-packages $(ARM64_HOST_PACKAGES)
	tools/arm64-sysroot $(@D) $(ARM64_GUEST_PACKAGES)
	@# Tests need the C library's names only, and reading its lines is slow under emulation.
	find $(ARM64_ROOT) -name '*.debug' -exec aarch64-linux-gnu-strip --strip-debug {} +
	@touch $@

test-arm64: $(ARM64)/debian/done ## Run the tests on an emulated Arm machine (Debian)
	PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) --no-print-directory BUILD=$(ARM64) SANITIZE= AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' $(ARM64_PROGRAMS)
	tools/arm64-boot $(ARM64) $(ARM64_CPU) $(foreach test,$(ARM64_TESTS),'$(test)')
