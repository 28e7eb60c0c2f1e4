# `make test-fmt`: the sources must compile against a recent fmt too. It needs micromamba.
FMT_PACKAGE ?= fmt=12.2
FMT_FOLDERS = $(patsubst %/,%,$(sort $(dir $(shell find src workloads -name '*.cpp'))))
FMT_FILES = $(shell grep -rl --include='*.cpp' '<fmt/' tests bench)
fmt_check = $(CXX) -std=c++20 -I$(FMT_PREFIX)/include $(INCLUDES) -fsyntax-only

fmt-folder/%: $(BUILD)/unity/%/unity.cpp $(SKELETON)
	$(call say,FMT,$*)
	$(Q)$(fmt_check) $(UNITY_WARNINGS) $<
fmt-file/%: FORCE
	$(call say,FMT,$*)
	$(Q)$(fmt_check) $*

.PHONY: test-fmt
test-fmt:
	$(Q)prefix=$$(scripts/fetch-runtime.sh '$(DOWNLOADS)' '$(FMT_PACKAGE)') && \
	  test -f "$$prefix/include/fmt/format.h" && \
	  $(MAKE) $(JOBS) --keep-going FMT_PREFIX="$$prefix" $(FMT_FOLDERS:%=fmt-folder/%) $(FMT_FILES:%=fmt-file/%)
