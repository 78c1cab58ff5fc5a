# Makes one page of this folder, and a C array of the page.

EXPLORER_FILES := $(wildcard $(addprefix src/explorer/,*.js */*.js *.css *.html *.awk))

$(BUILD)/explorer/page.html: $(EXPLORER_FILES)
	$(call step,PAGE) LC_ALL=C awk -f src/explorer/bundle.awk src/explorer/page.html >$@

$(BUILD)/explorer/page.c: $(BUILD)/explorer/page.html
	$(call step,GEN) { echo 'const char page_template[] = {'; \
		od -An -v -tx1 $< | sed "s/ \(..\)/'\\\\x\1',/g"; echo '0};'; } >$@

$(BUILD)/explorer/page.o: $(BUILD)/explorer/page.c $(BUILD)/config.mk
	$(call step,CC) $(CC) $(CFLAGS) -c $< -o $@

$(CORE): $(BUILD)/explorer/page.o
