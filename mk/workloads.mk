# build/conclevel-workload, which shares no code with the tracer.

# The workloads' signatures depend on their machine code, so CXXFLAGS has no say in it.
$(BUILD)/obj/workloads/%: FLAGS += -O2 -g -fomit-frame-pointer -fno-sanitize=all
# Nothing in the command line is timed, and optimising its libraries would double the build's time.
$(BUILD)/obj/workloads/cli/%: FLAGS += -O0 -g1

# The command line comes last: of two copies of an inline function, the linker keeps the first.
WORKLOAD_FOLDERS := $(filter-out workloads/cli,$(call tree,workloads))
$(BUILD)/conclevel-workload: $(call objects,$(WORKLOAD_FOLDERS)) $(call objects,workloads/cli)
	$(call link,-fno-sanitize=all $(shell $(PKG_CONFIG) --libs fmt))
