# `make` builds build/conclevel and build/conclevel-workload; docs/architecture.md lists the rest.
VERSION := 0.1.0
BUILD ?= build
CXXFLAGS ?= $(if $(QUICK),-Og,-O2)

.PHONY: all clean
all: $(BUILD)/conclevel $(BUILD)/conclevel-workload

include mk/rules.mk mk/tracer.mk mk/tests.mk
include $(filter-out mk/rules.mk mk/tracer.mk mk/tests.mk,$(sort $(wildcard mk/*.mk)))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
