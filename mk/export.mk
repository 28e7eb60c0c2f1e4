# The exports in the programs that people open them with: Go's pprof and Chromium. The suite needs
# no privileges, but runs with the live ones, so that the sanitizers' run starts no second browser.
$(eval $(call suite,tests/viewers,viewers,$(SUPPORT) $(call modules,export)))
$(BUILD)/obj/tests/viewers/%: FLAGS += -O0 -g0
LIVE_SUITES += $(BUILD)/tests/viewers

# The size of the web page for a long recording of many threads; see docs/sharing.md.
PAGE_BENCH := $(BUILD)/bench/page
$(PAGE_BENCH)/recording: $(call objects,bench/page) $(call modules,store)
	$(call link,$(LIBS))

$(PAGE_BENCH)/long.rec: $(PAGE_BENCH)/recording
	$(Q)$< $@

.PHONY: bench-page
bench-page: $(PAGE_BENCH)/long.rec $(BUILD)/conclevel
	$(Q)$(BUILD)/conclevel report $< --format html -o $(PAGE_BENCH)/long.html
	$(Q)stat --format "%n: %s bytes" $< $(PAGE_BENCH)/long.html
