# The benchmarks; see docs/overhead.md. BENCH_FLAGS chooses parts and goes to the runner.
BENCH_SUBJECTS := $(patsubst bench/subjects/%.cpp,$(BUILD)/bench/%,$(wildcard bench/subjects/*.cpp))

.PHONY: bench bench-programs bench-test
bench: all bench-programs accuracy-programs $(BUILD)/bench/py-spy
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m bench.runner --build $(BUILD) $(BENCH_FLAGS)

bench-programs: $(BENCH_SUBJECTS)

PY_SPY := $(DOWNLOADS)/py-spy-0.4.4/bin/py-spy
$(PY_SPY):
	$(Q)$(PYTHON) -m venv $(dir $(@D)) && $(@D)/pip install --quiet --disable-pip-version-check py-spy==0.4.4
$(BUILD)/bench/py-spy: $(PY_SPY)
	$(Q)mkdir -p $(@D) && ln -sf $(abspath $<) $@

bench-test:
	$(Q)$(PYTHON) -m unittest $(wildcard bench/*_test.py)

$(BENCH_SUBJECTS): $(BUILD)/bench/%: bench/subjects/%.cpp $(addprefix accuracy/programs/,harness.h percentile.h)
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 -g $(WARNINGS) -I. $< -o $@

# One object, linked as many times as it takes to make 100 MB of .debug_info.
NAMING := $(BUILD)/bench/naming
$(NAMING)/unit.o: bench/naming/unit/unit.cpp bench/naming/units.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -O2 -g -I. -c $< -o $@

$(NAMING)/naming: $(call objects,bench/naming) $(call modules,target) $(NAMING)/unit.o
	$(call say,LINK,$@)
	$(Q)copies=$$(size -A $(NAMING)/unit.o | awk '$$1 == ".debug_info" { print int(1e8 / $$2) }') && \
	  $(CXX) -pthread $(CXXFLAGS) $(LDFLAGS) $^ $$(yes $(NAMING)/unit.o | head -n $$copies) \
	  -Wl,--as-needed $(LIBS) -o $@

.PHONY: bench-naming
bench-naming: $(NAMING)/naming
	$(Q)$<
