# The live tests of capture run it in their own process.
$(BUILD)/tests/live-capture: $(call modules,capture) | $(BUILD)/tests/programs/changes
