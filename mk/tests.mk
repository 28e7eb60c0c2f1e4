# The Catch2 suites. Each folder tests/unit/MODULE, tests/live/AREA and so on is one program,
# build/tests/unit-MODULE, build/tests/live-AREA.

# Catch2 3 is a library; Catch2 2 is a header, compiled once in tests/support/main.
CATCH_LIBS = $(shell $(PKG_CONFIG) --silence-errors --libs catch2)
TEST_MAIN := $(BUILD)/obj/tests/support/main/main.o
# Tests spend their time waiting, not computing, and compile much faster unoptimised.
$(foreach k,unit replay live terminal support,$(BUILD)/obj/tests/$(k)/%): FLAGS += -O0 -g0

# $(call suite,FOLDER,PROGRAM,OBJECTS)
define suite
$(BUILD)/tests/$(2): $(call objects,$(1)) $(TEST_MAIN) $(3)
	$$(call link,$$(LIBS) $$(CATCH_LIBS))
endef

folders_in = $(patsubst $(1)/%/.,%,$(sort $(wildcard $(1)/*/.)))
SUPPORT := $(call objects,tests/support)

# Programs that live tests trace, built as users build theirs: optimised, no frame pointers.
SUBJECT_FLAGS := -O2 -g -fomit-frame-pointer -fno-sanitize=all
TEST_PROGRAMS := $(patsubst %.cpp,$(BUILD)/%,$(wildcard tests/programs/*.cpp))
$(BUILD)/obj/tests/programs/%: FLAGS += $(SUBJECT_FLAGS)
$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	$(call link)

$(foreach m,$(call folders_in,tests/unit),\
  $(eval $(call suite,tests/unit/$(m),unit-$(m),$(SUPPORT) $(call modules,$(m) base))))
$(foreach a,$(call folders_in,tests/live),\
  $(eval $(call suite,tests/live/$(a),live-$(a),$(SUPPORT) $(call objects,tests/live) $(call modules,base))))
$(eval $(call suite,tests/replay,replay,$(SUPPORT) $(call modules,analysis store view export)))
$(eval $(call suite,tests/terminal,terminal,$(SUPPORT) $(call modules,base)))

# Other makefiles add to these two lists.
UNPRIVILEGED_SUITES := $(addprefix $(BUILD)/tests/,$(addprefix unit-,$(call folders_in,tests/unit)) replay)
LIVE_SUITES := $(addprefix $(BUILD)/tests/,$(addprefix live-,$(call folders_in,tests/live)) terminal)

$(BUILD)/tests/scrub_recording: $(BUILD)/obj/tests/tools/scrub_recording.o $(call modules,store)
	$(call link,$(LIBS))
