# The programs that scripts/demo and the manual profile, built as a user would build them.

.PHONY: examples
examples: $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c)) ## build the example programs

$(BUILD)/examples/%: examples/%.c include/sect.h
	$(call step,CC) $(CC) -O2 -g $(WARNINGS) -Iinclude $< -o $@
