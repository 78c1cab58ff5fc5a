# How one of the programs in tests/programs/waits/ must be built.

$(BUILD)/tests/programs/waits/unoptimized: PROGRAM_FLAGS += -O0 -U_FORTIFY_SOURCE
