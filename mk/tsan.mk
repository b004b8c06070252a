# `make test-tsan`: the tests that exercise hwprof's threads, under ThreadSanitizer.

TSAN_PROGRAMS ?= record ptrace record_events targets terminal membench rings

.PHONY: test-tsan

# Reports go to files, since a test may hide hwprof's output or expect it to fail. Some tests run it
# as another user.
test-tsan: | $(AFTER_DEPS) ## Run the tests of threads under ThreadSanitizer
	+@reports=$$(mktemp -d) && chmod 1777 $$reports && trap 'rm -r $$reports' EXIT; \
	TSAN_OPTIONS=log_path=$$reports/report $(MAKE) --no-print-directory BUILD=$(BUILD)/tsan \
		SANITIZE=thread TEST_PROGRAMS='$(TSAN_PROGRAMS)' test; \
	status=$$?; \
	! grep -rh '' $$reports && exit $$status
