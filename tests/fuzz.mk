# Each tests/fuzz/NAME.c is a libFuzzer target. scripts/fuzz configures a build for them.

FUZZ_HARNESS := $(call objects,objects,$(call sources,tests/fuzz/harness))

$(BUILD)/tests/fuzz/%: $(BUILD)/objects/tests/fuzz/%.o $(FUZZ_HARNESS) $(CLI) $(CORE)
	$(call step,LINK) $(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) \
		-Wl,--wrap=input_file_open -o $@

# It takes the build id that the fixtures name, so that their addresses meet lines and variables.
$(BUILD)/tests/fuzz-app: tests/fixtures/app.c
	$(call step,CC) cc -O2 -g -pthread -Iinclude $< -o $@ \
		-Wl,--build-id=0x8bbdb62fba16570b90537e7c531590b2efac086f
