# The exports in the programs that people open them with: Go's pprof and Chromium. The suite needs
# no privileges, but runs with the live ones, so that the sanitizers' run starts no second browser.
$(eval $(call suite,tests/viewers,viewers,$(SUPPORT) $(call modules,export)))
$(BUILD)/obj/tests/viewers/%: FLAGS += -O0 -g0
LIVE_SUITES += $(BUILD)/tests/viewers
