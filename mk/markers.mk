# libhwprof, laid out under $(BUILD) as under an installation's prefix, and its Java binding.

JAVAC ?= javac
JDK := $(patsubst %/bin/javac,%,$(realpath $(shell command -v $(JAVAC))))

MARKERS_SONAME := libhwprof.so.1
MARKERS := $(addprefix $(BUILD)/,lib/libhwprof.so include/hwprof.h \
	include/hwprof-likwid/likwid.h include/hwprof-likwid/likwid-marker.h \
	lib/pkgconfig/hwprof.pc lib/pkgconfig/hwprof-likwid.pc)
JNI_HEADER := $(BUILD)/java/hwprof_Region.h
JNI_FLAGS := -isystem $(JDK)/include -isystem $(JDK)/include/linux -isystem $(BUILD)/java

# Never with sanitizers: the programs that load these have none.
LINK_SHARED = $(CC) -std=gnu17 -D_GNU_SOURCE -iquote . $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
	-fPIC -shared -Wl,-z,defs,-z,now $(LDFLAGS) -o $@ $(filter %.c,$^)

ifneq ($(wildcard $(JDK)/include/jni.h),)
MARKERS += $(BUILD)/lib/hwprof.jar $(BUILD)/lib/libhwprof-jni.so
$(addprefix $(BUILD)/lint/,markers/java/jni.ok tests/programs/stacks_jni.ok): SOURCE_FLAGS += $(JNI_FLAGS)
$(BUILD)/lint/markers/java/jni.ok: $(JNI_HEADER)
else
UNTIDIED_FILES := markers/java/jni.c tests/programs/stacks_jni.c
endif

$(addprefix $(BUILD)/lint/tests/programs/,marked.ok marked_likwid.ok short_regions.ok): \
	SOURCE_FLAGS += -Imarkers/include -Imarkers/include/likwid

.PHONY: markers

all test: markers

markers: $(MARKERS) ## Build libhwprof and, where there is a JDK, its Java binding

# nodelete: threads run a destructor of the library's as they exit, even after a dlclose.
$(BUILD)/lib/$(MARKERS_SONAME): $(wildcard markers/*.[ch]) markers/include/hwprof.h \
		markers/exports.map | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK_SHARED) -pthread -Wl,-soname,$(@F),-z,nodelete,--version-script=markers/exports.map

$(BUILD)/lib/libhwprof.so: $(BUILD)/lib/$(MARKERS_SONAME)
	ln -sf $(<F) $@

$(BUILD)/include/hwprof.h: markers/include/hwprof.h
	install -D -m 644 $< $@

$(BUILD)/include/hwprof-likwid/%.h: markers/include/likwid/%.h
	install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/%.pc: markers/%.pc base/version.h
	@mkdir -p $(@D)
	sed "s/@VERSION@/$$(sed -n 's/.*VERSION "\(.*\)"/\1/p' base/version.h)/" $< >$@

$(JNI_HEADER): markers/java/hwprof/Region.java
	$(JAVAC) --release 11 -Xlint:all $(if $(WERROR),-Werror) -h $(@D) -d $(@D) $<
	@touch $@

$(BUILD)/lib/hwprof.jar: $(JNI_HEADER)
	@mkdir -p $(@D)
	$(JDK)/bin/jar --create --file $@ -C $(<D) hwprof

$(BUILD)/lib/libhwprof-jni.so: markers/java/jni.c $(JNI_HEADER) $(BUILD)/lib/libhwprof.so
	$(LINK_SHARED) $(JNI_FLAGS) -L$(@D) -lhwprof -Wl,-soname,$(@F),-rpath,'$$ORIGIN'
