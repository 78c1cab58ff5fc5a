# Makes two C arrays of the text of runtime/, for the emitter. Each module follows those it uses.

RUNTIME_MODULES := generators areas mixer resident scratch traffic hold player standalone
RUNTIME_PLAYER := $(foreach module,$(RUNTIME_MODULES),$(addprefix src/synth/runtime/$(module),.h .c))

# runtime_array,NAME,FILES leaves out the lines that tie the files together.
runtime_array = echo 'const char $(1)[] = {'; for file in $(2); do \
	grep -v -e '^\#pragma once' -e '^\#include "' -e '^/\* clang-format' $$file; echo; done | \
	cat -s | od -An -v -tx1 | sed "s/ \(..\)/'\\\\x\1',/g"; echo '0};';

$(BUILD)/synth/runtime_text.c: src/synth/runtime/load.h $(RUNTIME_PLAYER) src/synth/synth.mk
	$(call step,GEN) { $(call runtime_array,runtime_types,$<) \
		$(call runtime_array,runtime_player,$(RUNTIME_PLAYER)) } >$@

$(BUILD)/synth/runtime_text.o: $(BUILD)/synth/runtime_text.c $(BUILD)/config.mk
	$(call step,CC) $(CC) $(CFLAGS) -c $< -o $@

$(CORE): $(BUILD)/synth/runtime_text.o
