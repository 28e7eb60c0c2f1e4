# `make fuzz SECONDS=N` runs each tests/fuzz/NAME_fuzz.cpp under libFuzzer, ASan and UBSan, and
# `make fuzz/NAME` runs one. Corpora grow, and failing inputs are left, in $(BUILD)/fuzz.
SECONDS ?= 30
FUZZERS := $(patsubst tests/fuzz/%_fuzz.cpp,%,$(wildcard tests/fuzz/*_fuzz.cpp))
FUZZ_CXX ?= clang++
FUZZ_FLAGS := -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all \
  -fsanitize=fuzzer-no-link,address,undefined

# What a fuzzer links, if it is not one of src/target's, and the files that it starts from.
FUZZED_cpython := runtime
FUZZED_decode := decode
FUZZED_jvm := runtime
FUZZED_go := runtime
FUZZED_profile := store
FUZZED_recording := store analysis view export
SEEDS_decode := $(addprefix $(BUILD)/tests/subjects/,x86.o arm64.o idioms-x86.o idioms-arm64-exclusive.o)
SEEDS_elf := $(BUILD)/tests/subjects/plugin.so
SEEDS_profile := $(wildcard tests/fixtures/profile-*)
SEEDS_recording := $(wildcard tests/fixtures/recording-*)
# The first must hold its seed; the second is slow to analyse.
LONGEST_elf := 32768
LONGEST_recording := 4096
# More would be ignored.
LONGEST_go := 257

.PHONY: fuzz
fuzz: $(addprefix fuzz/,$(FUZZERS))

# The fuzzers share their objects, so one make builds them all.
.PHONY: fuzzers
fuzzers:
	$(call packages,build fuzz)
	$(Q)$(MAKE) BUILD=$(BUILD)/fuzz CXX='$(FUZZ_CXX)' CXXFLAGS='$(FUZZ_FLAGS)' UNITY=1 \
	  $(addprefix $(BUILD)/fuzz/fuzzers/,$(FUZZERS))

define fuzzer
$(BUILD)/fuzzers/$(1): $(BUILD)/obj/tests/fuzz/$(1)_fuzz.o $(call modules,$(or $(FUZZED_$(1)),target))
	$$(call link,-fsanitize=fuzzer $$(LIBS))
fuzz/$(1): $(SEEDS_$(1))
endef
$(foreach f,$(FUZZERS),$(eval $(call fuzzer,$(f))))

.PHONY: $(addprefix fuzz/,$(FUZZERS))
$(addprefix fuzz/,$(FUZZERS)): fuzz/%: fuzzers
	$(call say,FUZZ,$*)
	$(Q)mkdir -p $(BUILD)/fuzz/corpus/$* $(if $(SEEDS_$*),&& cp $(SEEDS_$*) $(BUILD)/fuzz/corpus/$*)
	$(Q)$(BUILD)/fuzz/fuzzers/$* -max_total_time=$(SECONDS) -timeout=60 -entropic=0 \
	  -max_len=$(or $(LONGEST_$*),16384) \
	  -artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/corpus/$* 2> $(BUILD)/fuzz/$*.log \
	  || { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	$(Q)tail -n 1 $(BUILD)/fuzz/$*.log
