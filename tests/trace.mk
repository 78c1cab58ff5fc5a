# How some of the programs in tests/programs/trace/ must be built.

TRACED = $(BUILD)/tests/programs/trace

# With no loader and no random addresses, it runs alike under any Valgrind tool.
$(TRACED)/varied_work: PROGRAM_FLAGS += -static
$(TRACED)/memory: PROGRAM_FLAGS += -std=gnu++17 -fno-builtin
