# What is installed beside the programs, and the ways to ship it all.

VERSION := $(shell sed -n 's/^version=//p' configure)
COMMAND_NAMES = $(notdir $(SECT) $(SIBLINGS))
# Where 'make dist' and 'make deb' write.
DIST_DIR = $(BUILD)

TEMPLATED = $(addprefix $(BUILD)/,lib/pkgconfig/sect.pc lib/cmake/sect/sect-config.cmake \
	lib/cmake/sect/sect-config-version.cmake share/zsh/site-functions/_sect \
	$(addprefix share/bash-completion/completions/,$(COMMAND_NAMES)))
DOCS = $(BUILD)/share/doc/sect
MAN_PAGES = $(BUILD)/share/man
VARIABLE_LISTER = $(BUILD)/objects/packaging/man/variables

.PHONY: install uninstall dist deb
all: $(TEMPLATED) $(DOCS)

$(BUILD)/lib/pkgconfig/sect.pc: packaging/sect.pc
$(filter %.cmake,$(TEMPLATED)): $(BUILD)/lib/cmake/sect/%: packaging/%
$(BUILD)/share/zsh/site-functions/_sect: packaging/completion/sect.zsh
$(filter $(BUILD)/share/bash-%,$(TEMPLATED)): packaging/completion/sect.bash
$(TEMPLATED): configure $(wildcard src/cli/*/main.c)
	$(call step,GEN) sed 's/@VERSION@/$(VERSION)/; s/@COMMANDS@/$(COMMAND_NAMES)/' \
		$(filter packaging/%,$^) >$@

# The manual, and all that it links to.
MANUAL = README.md CHANGELOG.md LICENSE src/tracer/tool/COPYING docs bench/results \
	$(wildcard examples/*.c examples/*.sh examples/*/*.c)
$(DOCS): $(shell find $(MANUAL))
	$(call step,COPY) $(RM) -r $@ && mkdir $@ && cp -r --parents $(MANUAL) $@

# The programs write their own pages, which those of a cross-build cannot do here.
ifeq ($(IS_CROSS_BUILD),)
all: $(MAN_PAGES)
$(MAN_PAGES): $(SECT) $(SIBLINGS) $(VARIABLE_LISTER) include/sect.h $(wildcard packaging/man/*)
	$(call step,MAN) packaging/man/write $(SECT) $(VARIABLE_LISTER) $@
else ifneq ($(NATIVE_BUILD),)
all: $(MAN_PAGES)
$(MAN_PAGES): $(NATIVE_BUILD)/share/man
	$(call step,COPY) $(RM) -r $@ && cp -r $< $@
endif

$(VARIABLE_LISTER): $(VARIABLE_LISTER).o $(CORE)
	$(call step,LINK) $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ -lm -o $@

# These go by the environment, where a path needs no quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all ## copy all that under PREFIX; honours DESTDIR
	@packaging/prefix install $(BUILD)
	@[ -d $(MAN_PAGES) ] || echo 'A cross-build has man pages only with NATIVE_BUILD=DIR.'

uninstall: ## remove what 'make install' put there
	@packaging/prefix uninstall

dist: ## pack the source into a tarball
	@packaging/dist sect-$(VERSION) "$(DIST_DIR)"

deb: all ## pack the build into a Debian package
	@CC='$(CC)' packaging/debian/build $(BUILD) $(VERSION) "$(DIST_DIR)"
