# The benchmarks; see docs/overhead.md. BENCH_FLAGS chooses parts and goes to the runner.
PYTHON ?= python3
BENCH_SUBJECTS := $(patsubst bench/subjects/%.cpp,$(BUILD)/bench/%,$(wildcard bench/subjects/*.cpp))

.PHONY: bench bench-programs bench-test
bench: all bench-programs
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m bench.runner --build $(BUILD) $(BENCH_FLAGS)

bench-programs: $(BENCH_SUBJECTS)

bench-test:
	$(Q)$(PYTHON) -m unittest $(wildcard bench/*_test.py)

$(BENCH_SUBJECTS): $(BUILD)/bench/%: bench/subjects/%.cpp accuracy/programs/harness.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 -g $(WARNINGS) -I. $< -o $@
