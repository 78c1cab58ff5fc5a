# Tests that call the code live in folders that mirror src/, and make one Criterion binary, 'unit'.
# Tests that run the product as a user does live in tests/system/, and make another, 'system'.
# tests/manual/ joins them: it holds the docs and the help to the product.
# What they profile is in tests/programs/: NAME.c and NAME.cc become programs, libNAME.c a library.
# tests/races/NAME.c is built with src/format/NAME.c under ThreadSanitizer.

# The build whose commands and programs the tests run.
PRODUCT ?= $(BUILD)

UNIT_SOURCES := $(call sources,tests/base tests/output tests/perf tests/format tests/session \
	tests/capture tests/symbols tests/analysis tests/synth)
SYSTEM_SOURCES := $(call sources,tests/system tests/manual)
SUPPORT := $(call objects,objects,$(call sources,tests/support)) $(CORE)

PROGRAM_SOURCES := $(wildcard $(addprefix tests/programs/,*.c *.cc */*.c */*.cc))
program_for = $(BUILD)/$(basename $(1))$(if $(filter lib%,$(notdir $(1))),.so)
PROGRAMS := $(foreach source,$(PROGRAM_SOURCES),$(call program_for,$(source)))
PROGRAM_FLAGS = -O2 -g -pthread -D_GNU_SOURCE -Iinclude -Itests/programs $(WARNINGS) -MMD -MP

.PHONY: tests test-programs
tests: all examples test-programs $(BUILD)/tests/unit $(BUILD)/tests/system ## build the tests; scripts/test runs them
test-programs: $(PROGRAMS) $(patsubst %.c,$(BUILD)/%,$(wildcard tests/races/*.c))

$(BUILD)/objects/tests/%.o: LANGUAGE += -Itests
$(BUILD)/objects/tests/%.o: CFLAGS += -O0
$(BUILD)/objects/tests/%.o: WARNINGS += -Wno-format-nonliteral
$(BUILD)/objects/tests/support/command.o: LANGUAGE += -DSOURCE_DIRECTORY='"$(CURDIR)"' \
	-DBUILD_DIRECTORY='"$(abspath $(PRODUCT))"'

$(BUILD)/tests/unit: $(call objects,objects,$(UNIT_SOURCES)) $(SUPPORT)
$(BUILD)/tests/system: $(call objects,objects,$(SYSTEM_SOURCES)) $(SUPPORT)
$(BUILD)/tests/unit $(BUILD)/tests/system:
	$(call step,LINK) $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -lcriterion -o $@

$(BUILD)/tests/programs/%.so: tests/programs/%.c
	$(call step,CC) $(CC) $(PROGRAM_FLAGS) $(OLD_GLIBC_FLAGS) -shared -fPIC $< $(OLD_GLIBC_LIBRARIES) -o $@

$(BUILD)/tests/programs/%: tests/programs/%.c
	$(call step,CC) $(CC) $(PROGRAM_FLAGS) $(OLD_GLIBC_FLAGS) $< -lm $(OLD_GLIBC_LIBRARIES) -o $@

$(BUILD)/tests/programs/%: tests/programs/%.cc
	$(call step,CXX) $(CXX) $(PROGRAM_FLAGS) $< $(OLD_GLIBC_LIBRARIES) -o $@

$(BUILD)/tests/races/%: tests/races/%.c src/format/%.c $(wildcard src/format/*.h)
	$(call step,CC) $(CC) $(LANGUAGE) -Itests $(WARNINGS) -O1 -g -fsanitize=thread \
		$(filter %.c,$^) -lm -o $@
