# The code that the decoder's tests read. Clang compiles for both architectures on any host.
DECODE_SUBJECTS := tests/unit/decode/subjects
DECODE_OBJECTS := $(BUILD)/tests/subjects
IDIOM_FLAGS := -O2 -ffreestanding -fno-stack-protector -fno-optimize-sibling-calls

COMPILER_host = $(filter-out -fsanitize%,$(CXX)) -x c \
  $(if $(filter arm64,$(BPF_ARCH)),-mno-outline-atomics) \
  $(if $(findstring clang,$(CXX)),,-fno-reorder-blocks-and-partition)
COMPILER_x86 = $(CLANG) --target=x86_64-linux-gnu
COMPILER_arm64 = $(CLANG) --target=aarch64-linux-gnu -march=armv8.4-a
COMPILER_arm64-lse = $(COMPILER_arm64)
COMPILER_arm64-exclusive = $(COMPILER_arm64) -march=armv8-a -mno-outline-atomics

$(DECODE_OBJECTS)/idioms-%.o: $(DECODE_SUBJECTS)/idioms.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(COMPILER_$*) $(IDIOM_FLAGS) -c $< -o $@

$(DECODE_OBJECTS)/sleeps-%.o: $(DECODE_SUBJECTS)/sleeps.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(COMPILER_$*) $(IDIOM_FLAGS) -c $< -o $@

$(DECODE_OBJECTS)/%.o: $(DECODE_SUBJECTS)/%.s
	$(call say,AS,$<)
	$(Q)mkdir -p $(@D) && $(COMPILER_$*) -c $< -o $@

$(BUILD)/tests/unit-decode: | $(patsubst %,$(DECODE_OBJECTS)/%.o,\
  x86 arm64 $(foreach c,host x86 arm64-lse arm64-exclusive,idioms-$(c) sleeps-$(c)))
