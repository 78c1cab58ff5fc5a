# Builds sect into $(BUILD), which has the layout of an installed prefix. See 'make help'.

# Only the command line sets this: conda and others export a BUILD that means something else.
BUILD = build
MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

PREFIX = /usr/local
-include $(BUILD)/config.mk
ifeq ($(ARCHITECTURE)$(filter help clean format dist uninstall,$(MAKECMDGOALS)),)
$(error $(BUILD)/config.mk is missing: run ./configure first)
endif

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla $(WERROR)
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -Iinclude -Isrc -I$(BUILD) $(CPPFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(OLD_GLIBC_FLAGS) $(WARNINGS) -Wmissing-prototypes $(CFLAGS) -MMD -MP
LIBRARIES = -ldwarf -lelf -liberty -ljansson -lZydis -lzstd -llzma -lz -lm $(OLD_GLIBC_LIBRARIES)

# step,VERB starts a recipe: it makes the target's folder and prints one short line (V=1: all).
step = @mkdir -p $(@D) && printf '  %-4s %s\n' $(1) $@ && $(if $(V),set -x &&)
sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2))

CORE_SOURCES := $(call sources,src/base src/output src/perf src/format src/session src/capture \
	src/observer src/symbols src/analysis src/tracer/packer src/synth)
# src/cli/main.c makes sect, and each src/cli/NAME/main.c makes sect-NAME. They share the rest.
CLI_SOURCES := $(filter-out %/main.c,$(call sources,src/cli))
SIBLINGS := $(patsubst src/cli/%/main.c,$(BUILD)/bin/sect-%,$(wildcard src/cli/*/main.c))
AGENT_SOURCES := $(call sources,src/agent src/capture src/perf src/format src/session) \
	$(addprefix src/base/,failure.c text.c units.c)

SECT = $(BUILD)/bin/sect
AGENT = $(BUILD)/lib/libsect.so
HEADERS = $(addprefix $(BUILD)/,$(wildcard include/*))
CORE = $(BUILD)/objects/core.a
CLI = $(BUILD)/objects/cli.a

.PHONY: all clean format help
all: $(SECT) $(SIBLINGS) $(AGENT) $(HEADERS) ## build the programs, libsect.so and the man pages

$(BUILD)/objects/%.o: %.c $(BUILD)/config.mk
	$(call step,CC) $(COMPILE) $(SANITIZE) -c $< -o $@

$(CORE): $(call objects,objects,$(CORE_SOURCES))
$(CLI): $(call objects,objects,$(CLI_SOURCES))
$(CORE) $(CLI):
	$(call step,AR) $(RM) $@ && $(AR) qcs $@ $^

$(SECT): $(BUILD)/objects/src/cli/main.o $(CLI) $(CORE)
	$(call step,LINK) $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(SIBLINGS): $(BUILD)/bin/sect-%: $(BUILD)/objects/src/cli/%/main.o $(CLI) $(CORE)
	$(call step,LINK) $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# The agent binds every symbol at load and keeps its thread-locals in the static block, so that its
# signal handler never enters the dynamic linker. Its wrappers call each other, never the program.
$(BUILD)/agent/%.o: %.c $(BUILD)/config.mk
	$(call step,CC) $(COMPILE) -fPIC -fvisibility=hidden -ftls-model=initial-exec \
		-ffunction-sections -fdata-sections -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -c $< -o $@

$(AGENT): $(call objects,agent,$(AGENT_SOURCES))
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared $^ $(OLD_GLIBC_LIBRARIES) -o $@ \
		-Wl,-soname,libsect.so,-z,now,-z,defs,-z,nodelete,-z,noseparate-code,--gc-sections \
		-Wl,-Bsymbolic-functions,--version-script=src/agent/hidden.map

$(HEADERS): $(BUILD)/%: %
	$(call step,COPY) cp $< $@

clean: ## remove what make built, and keep the configuration
	$(RM) -r $(filter-out $(BUILD)/config.%,$(wildcard $(BUILD)/*))

format: ## lay out all C and C++ with clang-format
	@clang-format -i $(shell find $(wildcard include src tests bench examples packaging) -name '*.[ch]' -o -name '*.cc')

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16

include src/explorer/explorer.mk src/heap/heap.mk src/synth/synth.mk src/tracer/tracer.mk
include packaging/packaging.mk $(wildcard tests/*.mk bench/*.mk examples/*.mk)
-include $(shell find $(addprefix $(BUILD)/,objects agent tests bench) -name '*.d' 2>/dev/null)
