# The HTML page's files: rebuilding when they change, and checking them. Only the checks need Node.

PAGE := report/html/web
PAGE_FILES := $(wildcard $(PAGE)/*)
FORMATTED_PAGE_FILES := $(PAGE_FILES) bench/page-speed.js tests/programs/page_differences.js
NODE_TOOLS := $(BUILD)/node/node_modules/.bin
# Debian has tsc and eslint, but not these.
NPM_PACKAGES := prettier@3.3.3 stylelint@16.9.0 stylelint-config-recommended@14.0.1
PRETTIER := $(NODE_TOOLS)/prettier --log-level warn --print-width 100

.PHONY: page-tools lint-page format-page

# The compiler's dependency files do not list what the assembler includes.
$(BUILD)/report/html/assets.o: $(PAGE_FILES)
# Nor does link-time optimisation see what it defines.
$(BUILD)/report/html/assets.o: override CFLAGS += -fno-lto
# Nor does a compiler cache, so the command line changes with them.
$(BUILD)/report/html/assets.o: override CPPFLAGS += \
	-DPAGE_CHECKSUM=$(firstword $(shell cat $(PAGE_FILES) | cksum))

page-tools: $(NODE_TOOLS)/prettier

$(NODE_TOOLS)/prettier:
	npm install --prefix $(BUILD)/node --no-package-lock --no-audit --no-fund --ignore-scripts \
		$(NPM_PACKAGES)

# NODE_PATH is for a Node that is not Debian's.
lint-page: page-tools
	@$(PRETTIER) --check $(FORMATTED_PAGE_FILES)
	@NODE_PATH=/usr/share/nodejs eslint --format unix $(PAGE)
	@tsc --allowJs --checkJs --strict --noEmit --target es2020 --typeRoots $(PAGE) \
		$(filter %.js %.ts,$(PAGE_FILES))
	@$(NODE_TOOLS)/stylelint --config $(NODE_TOOLS)/../stylelint-config-recommended/index.js \
		$(filter %.css,$(PAGE_FILES))

format-page: page-tools
	@$(PRETTIER) --write $(FORMATTED_PAGE_FILES)
