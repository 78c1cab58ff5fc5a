# How some of the programs in tests/programs/hazards/ must be built to be the hazard they are.

HAZARDS = $(BUILD)/tests/programs/hazards

$(addprefix $(HAZARDS)/,busy_runtime half_loaded reloads): \
	PROGRAM_FLAGS += -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'

# Binding a symbol at its first call takes kilobytes of stack, which these do not have.
$(addprefix $(HAZARDS)/,coroutines signal_stack small_stack): PROGRAM_FLAGS += -Wl,-z,now
