# `make install`, `make uninstall` and `make deb`.

PREFIX ?= /usr/local
ZSH_FOLDER := site-functions

# Quoted, as a prefix may hold spaces. The installed files find each other by relative paths.
ROOT = $(if $(filter /%,$(firstword $(PREFIX))),'$(DESTDIR)$(PREFIX)',$(error PREFIX must start with /))
INSTALL_DATA := install -D -m 644

MARKERS_DATA := $(patsubst $(BUILD)/%,%,$(filter-out %/libhwprof.so,$(MARKERS))) lib/$(MARKERS_SONAME)
LIBRARY_FILES := $(MARKERS_DATA) $(PRELOAD_LIBRARIES)
MANUAL_FILES := README.md LICENSE $(wildcard docs/*.* docs/*/*.* examples/*.*)

UNITS := hwprof.service hwprof-push.service

# With the Java binding, whether or not there is still a JDK.
INSTALLED := bin/hwprof $(sort $(MARKERS_DATA) lib/hwprof.jar lib/libhwprof-jni.so) lib/libhwprof.so \
	lib/hwprof include/hwprof-likwid share/hwprof share/doc/hwprof share/man/man1/hwprof.1 \
	share/man/man1/hwprof-*.1 share/bash-completion/completions/hwprof share/zsh/$(ZSH_FOLDER)/_hwprof \
	$(addprefix lib/systemd/system/,$(UNITS))

.PHONY: install uninstall deb

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR if that is set
	install -D $(BUILD)/hwprof $(ROOT)/bin/hwprof
	for file in $(LIBRARY_FILES); do $(INSTALL_DATA) $(BUILD)/$$file $(ROOT)/$$file || exit; done
	ln -sf $(MARKERS_SONAME) $(ROOT)/lib/libhwprof.so
	for file in $(MANUAL_FILES); do $(INSTALL_DATA) $$file $(ROOT)/share/doc/hwprof/$$file || exit; done
	$(INSTALL_DATA) packaging/NOTICES $(ROOT)/share/doc/hwprof/NOTICES
	packaging/manual/write.sh $(BUILD)/hwprof '$(PREFIX)/share/doc/hwprof' $(ROOT)/share/man/man1
	install -D packaging/completion/complete.sh $(ROOT)/share/hwprof/complete
	$(INSTALL_DATA) packaging/completion/hwprof.bash $(ROOT)/share/bash-completion/completions/hwprof
	$(INSTALL_DATA) packaging/completion/hwprof.zsh $(ROOT)/share/zsh/$(ZSH_FOLDER)/_hwprof
	for unit in $(UNITS); do sed 's|@PREFIX@|$(PREFIX)|' packaging/systemd/$$unit | \
		$(INSTALL_DATA) /dev/stdin $(ROOT)/lib/systemd/system/$$unit || exit; done

uninstall: ## Remove what `make install` put there
	$(RM) -r $(addprefix $(ROOT)/,$(INSTALLED))

deb: all ## Make a Debian package in build/
	$(RM) -r $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/hwprof PREFIX=/usr \
		ZSH_FOLDER=vendor-completions
	CC='$(CC)' packaging/debian/build.sh $(BUILD)/deb $(BUILD)
