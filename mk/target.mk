# The programs that the unit tests of the target module inspect, and `make bench-naming`.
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

$(SUBJECTS)/plugin.so: tests/subjects/plugin.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(CXX) -x c -O2 -g -shared -fPIC $< -o $@

$(BUILD)/tests/unit-target: | $(SUBJECT_VARIANTS) $(SUBJECTS)/plugin.so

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
