# The accuracy corpus; see docs/accuracy.md. ACCURACY_FLAGS goes to the runner.
CORPUS := $(BUILD)/accuracy
CORPUS_QUICK := $(CORPUS)/posix $(CORPUS)/cxx
CORPUS_NATIVE := $(CORPUS_QUICK) $(CORPUS)/openmp $(CORPUS)/service $(CORPUS)/tbb
ACCURACY = scripts/as-root.sh Tracing $(PYTHON) -B -m accuracy.runner --build $(BUILD)

.PHONY: accuracy accuracy-quick accuracy-counters accuracy-programs accuracy-test
accuracy: $(BUILD)/conclevel accuracy-programs
	$(Q)$(ACCURACY) --runs 5 $(ACCURACY_FLAGS)

accuracy-quick: $(BUILD)/conclevel $(CORPUS_QUICK)
	$(Q)$(ACCURACY) --quick $(ACCURACY_FLAGS)

accuracy-counters: all
	$(Q)$(ACCURACY) counters --runs 20 $(ACCURACY_FLAGS)

accuracy-programs: $(CORPUS_NATIVE) $(CORPUS)/Cases.class $(CORPUS)/go $(CORPUS)/rust

accuracy-test:
	$(Q)$(PYTHON) -m unittest $(wildcard accuracy/*_test.py)

# The labels hold for these flags, so CXXFLAGS (sanitisers, -O0) is left out on purpose.
$(CORPUS)/openmp: private CORPUS_FLAGS := -fopenmp
$(CORPUS)/tbb: private CORPUS_FLAGS := -ltbb
$(CORPUS_NATIVE): $(CORPUS)/%: accuracy/programs/%.cpp accuracy/programs/harness.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 -g $(WARNINGS) -I. $< $(CORPUS_FLAGS) -o $@

$(CORPUS)/Cases.class: accuracy/programs/Cases.java
	$(call say,JAVAC,$<)
	$(Q)mkdir -p $(@D) && javac -g -d $(@D) $<

$(CORPUS)/go: accuracy/programs/cases.go
	$(call say,GO,$<)
	$(Q)mkdir -p $(@D) && CGO_ENABLED=0 go build -o $@ $<

$(CORPUS)/rust: accuracy/programs/cases.rs
	$(call say,RUSTC,$<)
	$(Q)mkdir -p $(@D) && rustc --edition 2021 -O -g $< -o $@
