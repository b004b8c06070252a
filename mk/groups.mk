# The built-in metric groups. The compiler's dependency files do not list what the assembler includes.
$(BUILD)/events/metric_catalog.o: $(wildcard events/groups/*.group)
# Nor does link-time optimisation see what it defines.
$(BUILD)/events/metric_catalog.o: override CFLAGS += -fno-lto
