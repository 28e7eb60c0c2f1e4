# `make bench-replay`: opening a long recording of `top`, and seeking in it; see docs/commands.md.
$(BUILD)/bench/replay: $(call objects,bench/replay) $(call modules,trace)
	$(call link,$(LIBS))

.PHONY: bench-replay
bench-replay: $(BUILD)/bench/replay
	$(Q)$< tests/fixtures/recording-v1-top $(BUILD)/bench/long.rec
