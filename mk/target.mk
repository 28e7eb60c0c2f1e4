# The programs that the unit tests of the target module inspect.
# They take no CXXFLAGS: how each one is built is the point of the test.
SUBJECTS := $(BUILD)/tests/subjects
SUBJECT_BUILD = -std=c++20 -O2 -g -fomit-frame-pointer -pthread -Iinclude -Wl,--build-id
SUBJECT_VARIANTS := $(addprefix $(SUBJECTS)/,plain clang static)

$(SUBJECTS)/plain: SUBJECT_COMPILER = $(CXX)
# Clang keeps addresses in .debug_addr; without exceptions it unwinds by .debug_frame.
$(SUBJECTS)/clang: SUBJECT_COMPILER = $(CLANG) --driver-mode=g++ -fno-exceptions \
  -fno-asynchronous-unwind-tables -fno-unwind-tables
$(SUBJECTS)/static: SUBJECT_COMPILER = $(CXX) -static -DSTATIC -gdwarf-4 -gz

$(SUBJECT_VARIANTS): tests/subjects/subject.cpp include/conclevel/model/registers.h
	$(call say,CXX,$@)
	$(Q)mkdir -p $(@D) && $(SUBJECT_COMPILER) $(SUBJECT_BUILD) $< -o $@

# The second has the same layout under other names.
$(SUBJECTS)/second.so: PLUGIN_FLAGS = -Dplugin_counts=second_counts
$(SUBJECTS)/plugin.so $(SUBJECTS)/second.so: tests/subjects/plugin.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(CXX) -x c -O2 -g -shared -fPIC $(PLUGIN_FLAGS) $< -o $@

$(BUILD)/tests/unit-target: | $(SUBJECT_VARIANTS) $(SUBJECTS)/plugin.so $(SUBJECTS)/second.so

# Programs whose threads only sleep, in several C libraries and languages.
WAITS := $(addprefix $(SUBJECTS)/waits-,musl musl-static musl-stripped glibc)
$(SUBJECTS)/waits-musl: SUBJECT_COMPILER = musl-gcc
$(SUBJECTS)/waits-musl-static: SUBJECT_COMPILER = musl-gcc -static
$(SUBJECTS)/waits-musl-stripped: SUBJECT_COMPILER = musl-gcc -static -s
$(SUBJECTS)/waits-glibc: SUBJECT_COMPILER = $(CXX) -x c
$(WAITS): tests/subjects/waits.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(SUBJECT_COMPILER) -O2 -g -pthread $< -o $@

SLEEPERS := $(addprefix $(SUBJECTS)/sleepers-,c++ clang)
$(SUBJECTS)/sleepers-c++: SUBJECT_COMPILER = $(CXX)
$(SUBJECTS)/sleepers-clang: SUBJECT_COMPILER = $(CLANG) --driver-mode=g++
$(SLEEPERS): tests/subjects/sleepers.cpp
	$(call say,CXX,$@)
	$(Q)mkdir -p $(@D) && $(SUBJECT_COMPILER) -std=c++17 -O2 -pthread $< -o $@

$(SUBJECTS)/sleepers-rust: tests/subjects/sleepers.rs
	$(call say,RUSTC,$@)
	$(Q)mkdir -p $(@D) && MAKEFLAGS= rustc --edition 2021 -O $< -o $@

$(BUILD)/tests/unit-capture: | $(WAITS) $(SLEEPERS) $(SUBJECTS)/sleepers-rust
