# How sources become objects and programs.
#   V=1       show commands
#   WERROR=1  warnings are errors
#   UNITY=1   compile each folder as one file, which is about three times faster from scratch.
#             File-local names must therefore be unique within a folder.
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

# $(call objects,FOLDERS): the objects of the .cpp files directly in these folders.
ifdef UNITY
objects = $(foreach f,$(1),$(if $(wildcard $(f)/*.cpp),$(BUILD)/obj/$(f)/unity.o))
else
objects = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(sort $(wildcard $(addsuffix /*.cpp,$(1)))))
endif
# $(call tree,FOLDER): the folder and those directly below it.
tree = $(1) $(patsubst %/.,%,$(sort $(wildcard $(1)/*/.)))

$(BUILD)/obj/%.o: %.cpp
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(COMPILE) -c $< -o $@

# Rewritten only when the folder's list of files changes.
$(BUILD)/unity/%/unity.cpp: FORCE
	$(Q)mkdir -p $(@D) && printf '#include "%s"\n' $(sort $(wildcard $*/*.cpp)) > $@.new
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
