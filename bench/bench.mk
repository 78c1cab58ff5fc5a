# What scripts/bench runs. In bench/programs/, NAME.c becomes a program, which may call sect's
# libraries, and libNAME.c a library to preload.

BENCH_FLAGS = $(LANGUAGE) $(WARNINGS) -Itests/programs -O2 -g -pthread -fomit-frame-pointer -MMD -MP
bench_program_for = $(BUILD)/bench/$(1)$(if $(filter lib%,$(1)),.so)

.PHONY: bench-programs
bench-programs: $(foreach source,$(wildcard bench/programs/*.c), \
	$(call bench_program_for,$(basename $(notdir $(source)))))

$(BUILD)/bench/%.so: bench/programs/%.c
	$(call step,CC) $(CC) $(BENCH_FLAGS) -shared -fPIC $< -o $@

$(BUILD)/bench/%: bench/programs/%.c $(CORE)
	$(call step,CC) $(CC) $(BENCH_FLAGS) $(SANITIZE) $(LDFLAGS) $< $(CORE) -Wl,--as-needed $(LIBRARIES) -o $@
