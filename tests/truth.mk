# The programs in tests/programs/truth/ must not depend on a distribution's defaults for these.

$(BUILD)/tests/programs/truth/%: PROGRAM_FLAGS += -fomit-frame-pointer -Wl,-z,lazy

# The same program, as builds that lack the usual unwind tables or sign their return addresses.
STACKS_VARIANTS = $(addprefix $(BUILD)/tests/programs/truth/stacks-,bare debug-frame no-index guarded)
test-programs: $(STACKS_VARIANTS)
%/stacks-bare: PROGRAM_FLAGS += -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
%/stacks-debug-frame: PROGRAM_FLAGS += -fno-asynchronous-unwind-tables -fno-unwind-tables
%/stacks-no-index: PROGRAM_FLAGS += -Wl,--no-eh-frame-hdr
%/stacks-guarded: PROGRAM_FLAGS += \
	$(if $(filter aarch64,$(ARCHITECTURE)),-mbranch-protection=standard,-fcf-protection)
$(STACKS_VARIANTS): tests/programs/truth/stacks.c
	$(call step,CC) $(CC) $(PROGRAM_FLAGS) $< -lm -o $@
