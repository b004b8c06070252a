# `make test-asan`: the tests under AddressSanitizer and UBSan.

# These spend most of their time in other programs, or run under ThreadSanitizer.
UNSANITIZED_PROGRAMS ?= compare install membench page page_figures ptrace targets unwind

.PHONY: test-asan

test-asan: | $(AFTER_DEPS) ## Run most tests under AddressSanitizer and UBSan
	+@$(MAKE) --no-print-directory BUILD=$(BUILD)/asan SANITIZE=address,undefined \
		TEST_PROGRAMS='$(filter-out $(UNSANITIZED_PROGRAMS),$(TEST_PROGRAMS))' test
