# How sources become objects and programs.
#   V=1       show commands
#   WERROR=1  warnings are errors
#   UNITY=0   compile each file by itself, which is faster after an edit. By default each folder is
#             one file, which is about three times faster from scratch. File-local names must
#             therefore be unique within a folder.
#   QUICK=1   for `make demo`: optimise the tracer only lightly, and compile each of WHOLE_TREES as
#             one file. That takes half the time.
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

PKG_CONFIG ?= pkg-config
PYTHON ?= python3
# Downloads outlive the build folder. Remove this folder to get the newest kernel of each series.
DOWNLOADS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/conclevel-build
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-6s %s\n' '$(1)' '$(2)')

WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(if $(WERROR),-Werror)
UNITY_WARNINGS := $(if $(findstring clang,$(CXX)),,-Wno-subobject-linkage)
INCLUDES := -Iinclude -I. -isystem $(BUILD)/gen -DCONCLEVEL_VERSION='"$(VERSION)"'
# FLAGS is for target-specific additions; it comes last so that it wins.
COMPILE = $(CXX) -std=c++20 -pthread $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) $(FLAGS) -MMD -MP

# File-local names are unique within each of these trees, which `make lint` checks.
WHOLE_TREES := workloads src/analysis src/export src/runtime src/target
# $(call unit_of,FOLDER): the folder that it is compiled with. workloads/cli has flags of its own.
unit_of = $(or $(if $(QUICK),$(filter $(WHOLE_TREES),$(patsubst %/,%,$(dir $(filter-out workloads/cli,$(1)))))),$(1))

# $(call objects,FOLDERS): the objects of the .cpp files directly in these folders.
ifneq ($(UNITY),0)
objects = $(sort $(foreach f,$(1),$(if $(wildcard $(f)/*.cpp),$(BUILD)/obj/$(call unit_of,$(f))/unity.o)))
else
objects = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(sort $(wildcard $(addsuffix /*.cpp,$(1)))))
endif
# $(call tree,FOLDER): the folder and those directly below it.
tree = $(1) $(patsubst %/.,%,$(sort $(wildcard $(1)/*/.)))

$(BUILD)/obj/%.o: %.cpp
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(COMPILE) -c $< -o $@

unit_sources = $(sort $(foreach f,$(call tree,$(1)),$(if $(filter $(1),$(call unit_of,$(f))),$(wildcard $(f)/*.cpp))))
# Rewritten only when the folder's list of files changes.
$(BUILD)/unity/%/unity.cpp: FORCE
	$(Q)mkdir -p $(@D) && printf '#include "%s"\n' $(call unit_sources,$*) > $@.new
	$(Q)if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/obj/%/unity.o: $(BUILD)/unity/%/unity.cpp
	$(call say,CXX,$*)
	$(Q)mkdir -p $(@D) && $(COMPILE) $(UNITY_WARNINGS) -c $< -o $@

# $(call link,LIBRARIES): the recipe that links a program from its object prerequisites.
define link
$(call say,LINK,$@)
$(Q)mkdir -p $(@D) && $(CXX) -pthread $(CXXFLAGS) $(LDFLAGS) $(filter %.o,$^) -Wl,--as-needed $(1) -o $@
endef

.PHONY: FORCE
FORCE:
