# The programs in tests/programs/truth/ must not depend on a distribution's defaults for these.

$(BUILD)/tests/programs/truth/%: PROGRAM_FLAGS += -fomit-frame-pointer -Wl,-z,lazy
