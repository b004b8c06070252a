# The built-in metric groups. The compiler's dependency files do not list what the assembler includes.
$(BUILD)/metrics/catalog.o: $(wildcard metrics/groups/*.group)
# Nor does link-time optimisation see what it defines.
$(BUILD)/metrics/catalog.o: override CFLAGS += -fno-lto
