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

$(SUBJECTS)/plugin.so: tests/subjects/plugin.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D) && $(CXX) -x c -O2 -g -shared -fPIC $< -o $@

$(BUILD)/tests/unit-target: | $(SUBJECT_VARIANTS) $(SUBJECTS)/plugin.so
