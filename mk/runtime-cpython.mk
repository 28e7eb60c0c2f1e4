# `make test-runtime-cpython`: on each version of CPython, the reader's unit tests and then the
# corpus's Python cases. Debian's own is the one that `make test` and `make accuracy` use.
CPYTHON_VERSIONS ?= python=3.9 python=3.12 python=3.14 python=3.14$(comma)python-freethreading
CPYTHON_CASES ?= python-*

# The unit tests read a real interpreter.
$(BUILD)/tests/unit-runtime: $(call modules,target)

.PHONY: test-runtime-cpython
test-runtime-cpython: $(BUILD)/conclevel $(BUILD)/tests/unit-runtime
	$(Q)for version in $(CPYTHON_VERSIONS); do echo "== the reader on $$version"; \
	  prefix=$$(scripts/fetch-runtime.sh '$(DOWNLOADS)' $$version) && \
	  TEST_PYTHON=$$prefix/bin/python3 $(BUILD)/tests/unit-runtime '[cpython]' || exit; done
	$(Q)$(ACCURACY) --only '$(CPYTHON_CASES)' $(ACCURACY_FLAGS)
	$(call test_runtime,$(CPYTHON_CASES),,$(CPYTHON_VERSIONS))

.PHONY: bench-python
bench-python: $(BUILD)/conclevel $(BUILD)/bench/py-spy
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m bench.python --build $(BUILD) $(BENCH_FLAGS)
