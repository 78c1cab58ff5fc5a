# libsect-heap.so. Its wrappers must end in jumps, so it is optimised whatever the user's flags. Its
# symbol table gets pages without code, since it changes that: see withdraw() in next.c.

HEAP_LIBRARY = $(BUILD)/lib/libsect-heap.so

all: $(HEAP_LIBRARY)

$(BUILD)/agent/src/heap/%.o: COMPILE += -O2 -fno-builtin -fno-stack-protector

$(HEAP_LIBRARY): $(call objects,agent,$(call sources,src/heap))
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared $^ $(OLD_GLIBC_LIBRARIES) -o $@ \
		-Wl,-soname,libsect-heap.so,-z,now,-z,defs,-z,nodelete,-z,separate-code,--gc-sections \
		-Wl,-Bsymbolic-functions,--version-script=src/agent/hidden.map
