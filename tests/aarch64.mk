# What scripts/test-aarch64 takes into the emulated machine.

.PHONY: emulated-tests
emulated-tests: all $(BUILD)/tests/unit $(BUILD)/tests/system \
	$(foreach source,$(wildcard tests/programs/truth/*.c* tests/programs/counted.c),$(call program_for,$(source)))
