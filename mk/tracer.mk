# The tracer: its modules, their BPF programs and build/conclevel.

# The modules that each module may include. `make lint` holds the sources to this table.
USES_base :=
USES_model :=
USES_decode := base model
USES_target := base model
USES_probe := base model
USES_runtime := base model
USES_capture := base model decode target probe runtime
USES_analysis := base model runtime
USES_store := base model
USES_view := base model
USES_export := base model view
USES_tui := base model view
USES_system := base model view
USES_trace := base model decode target probe runtime capture analysis store view export tui system
USES_calibrate := $(USES_trace) trace
USES_cli := $(USES_calibrate) calibrate
MODULES := $(USES_cli) cli

# $(call modules,NAMES): the objects of these modules and of those they use.
modules = $(call objects,$(foreach m,$(sort $(1) $(foreach n,$(1),$(USES_$(n)))),$(call tree,src/$(m))))
LIBS = $(shell $(PKG_CONFIG) --libs libbpf libdw libelf fmt ncursesw zlib libzstd) -lZydis -liberty

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
TRIPLET := $(shell $(CXX) -dumpmachine 2>/dev/null | sed 's/-pc-/-/; s/-unknown-/-/')
BPF_ARCH := $(if $(filter aarch64%,$(TRIPLET)),arm64,x86)
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Iinclude \
  -idirafter /usr/include/$(TRIPLET) -idirafter /usr/$(TRIPLET)/include \
  -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror)
SKELETON := $(BUILD)/gen/conclevel.skel.h

$(BUILD)/obj/bpf/%.o: bpf/%.c
	$(call say,BPF,$<)
	$(Q)mkdir -p $(@D) && $(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(SKELETON): $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard bpf/*.bpf.c)))
	$(call say,SKEL,$@)
	$(Q)mkdir -p $(@D) && $(BPFTOOL) gen object $(@D)/conclevel.bpf.o $^
	$(Q)$(BPFTOOL) gen skeleton $(@D)/conclevel.bpf.o name conclevel_bpf > $@

# The skeleton is included as a system header, which dependency files leave out.
$(call objects,src/probe): $(SKELETON)

# These run once for each command, and optimising their libraries would be time wasted.
COLD_MODULES := system calibrate cli
COLD_OBJECTS := $(call objects,$(foreach m,$(COLD_MODULES),$(call tree,src/$(m))))
$(COLD_OBJECTS): FLAGS += -O0

# Of two copies of an inline function the linker keeps the first, which should be the optimised one.
$(BUILD)/conclevel: $(filter-out $(COLD_OBJECTS),$(call modules,cli)) $(COLD_OBJECTS)
	$(call link,$(LIBS))

# With the default flags, GCC reads the common headers once. A build with flags of its own, as in
# CI, does without, so that a missing #include shows and a compiler cache works.
ifeq ($(origin CXXFLAGS)$(findstring clang,$(CXX)),file)
PRECOMPILED := $(BUILD)/obj/mk/precompiled.h
WARM_OBJECTS := $(filter-out $(COLD_OBJECTS),$(call modules,cli))
$(WARM_OBJECTS): $(PRECOMPILED).gch
$(WARM_OBJECTS): private FLAGS += -include $(PRECOMPILED)
$(PRECOMPILED).gch: mk/precompiled.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && cp $< $(PRECOMPILED) && $(COMPILE) -x c++-header $(PRECOMPILED) -o $@
endif
