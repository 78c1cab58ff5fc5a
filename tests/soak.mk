# What scripts/soak runs. The program finds its libraries beside itself.

SOAK = $(BUILD)/tests/programs/soak

$(SOAK)/storm: PROGRAM_FLAGS += -Wl,-rpath,'$$ORIGIN'

.PHONY: soak-programs
soak-programs: all $(addprefix $(SOAK)/,storm libplugin.so libother_plugin.so) \
	$(BUILD)/tests/programs/hazards/random_calls
