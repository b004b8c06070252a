# `make bench`, `make bench-wild` and `make bench-scale`. docs/reference/benchmarks.md has the method.

.PHONY: bench bench-ranks bench-wild bench-scale

bench: $(BUILD)/hwprof ## Measure sizes and speed beside perf
	@BUILD=$(BUILD) bench/speed

bench-wild: $(BUILD)/hwprof ## Count complete stacks on packaged programs, beside perf
	@BUILD=$(BUILD) bench/wild

bench-scale: $(BUILD)/hwprof $(BUILD)/bench/programs/resample ## Measure time and memory on large jobs
	@BUILD=$(BUILD) bench/scale

bench-ranks: $(BUILD)/hwprof $(BUILD)/bench/programs/copy_ranks ## Record 32 MPI ranks, and merge 1,000
	@BUILD=$(BUILD) bench/ranks

$(BUILD)/bench/programs/%: $(BUILD)/bench/programs/%.o $(BUILD)/modules.a
	$(LINK)
