# The Valgrind tool and its shim, when configure found Valgrind.

ifneq ($(VALGRIND_PLATFORM),)
TRACER_FOLDER = libexec/sect
TRACER_TOOL = $(BUILD)/$(TRACER_FOLDER)/sect-$(VALGRIND_PLATFORM)
# Valgrind preloads a library of this name. Its own serves only tools that read debug information,
# so ours takes its place, and the loader has the same work as under any other tool.
TRACER_SHIM = $(BUILD)/$(TRACER_FOLDER)/vgpreload_core-$(VALGRIND_PLATFORM).so

valgrind_words = $(subst -,_,$(VALGRIND_PLATFORM))
TOOL_LANGUAGE = -isystem $(VALGRIND_INCLUDE) -DVGA_$(valgrind_words:_linux=)=1 -DVGO_linux=1 \
	-DVGP_$(valgrind_words)=1 -DVGPV_$(valgrind_words)_vanilla=1
# Neither has a C library, so the user's flags for hardening or coverage cannot apply.
BARE_COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -fno-stack-protector -U_FORTIFY_SOURCE

.PHONY: tracer
all: tracer
tracer: $(TRACER_TOOL) $(TRACER_SHIM)

$(BUILD)/objects/src/tracer/tool/%.o: src/tracer/tool/%.c $(BUILD)/config.mk
	$(call step,CC) $(BARE_COMPILE) $(TOOL_LANGUAGE) -fno-builtin -fno-strict-aliasing -fno-pie \
		-MMD -MP -c $< -o $@

$(TRACER_TOOL): $(call objects,objects,$(call sources,src/tracer/tool))
	$(call step,LINK) $(CC) $^ -o $@ -static -nodefaultlibs -nostartfiles -u _start \
		-Wl,-Ttext-segment=$(VALGRIND_LOAD_ADDRESS),--wrap=vgPlain_di_notify_mmap \
		$(wildcard $(foreach name,coregrind vex,$(VALGRIND_LIBRARIES)/lib$(name)-$(VALGRIND_PLATFORM).a)) \
		-lgcc $(wildcard $(VALGRIND_LIBRARIES)/libgcc-sup-$(VALGRIND_PLATFORM).a)

$(TRACER_SHIM): src/tracer/shim.c $(BUILD)/config.mk
	$(call step,CC) $(BARE_COMPILE) -shared -fPIC -nostdlib $< -o $@

tidy/src/tracer/tool/%.c: LANGUAGE += $(TOOL_LANGUAGE)
else
tidy/src/tracer/tool/%.c:
	@echo "$(@:tidy/%=%) is not checked, because Valgrind is missing"
endif
