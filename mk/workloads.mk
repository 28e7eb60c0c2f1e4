# build/conclevel-workload, which shares no code with the tracer.

# The workloads' signatures depend on their machine code, so CXXFLAGS has no say in it.
$(BUILD)/obj/workloads/%: FLAGS += -O2 -g -fomit-frame-pointer -fno-sanitize=all
# Nothing in the command line is timed, and optimising its libraries would double the build's time.
$(BUILD)/obj/workloads/cli/%: FLAGS += -O0 -g1

# The command line comes last: of two copies of an inline function, the linker keeps the first.
WORKLOAD_FOLDERS := $(filter-out workloads/cli,$(call tree,workloads))
$(BUILD)/conclevel-workload: $(call objects,$(WORKLOAD_FOLDERS)) $(call objects,workloads/cli)
	$(call link,-fno-sanitize=all $(shell $(PKG_CONFIG) --libs fmt))

$(BUILD)/tests/unit-workloads: | $(BUILD)/conclevel-workload

# build/tests/stress starts build/tests/stress-tsan, whose objects are all its own: one for each
# folder, compiled for ThreadSanitizer.
TSAN := -fno-sanitize=all -fsanitize=thread
STRESS_FOLDERS := tests/stress $(addprefix workloads/,harness scheduler io)
$(BUILD)/obj/tsan/%.o: $(BUILD)/unity/%/unity.cpp
	$(call say,TSAN,$*)
	$(Q)mkdir -p $(@D) && $(COMPILE) -O0 -g1 $(TSAN) -Wno-subobject-linkage \
	  -Wno-unknown-warning-option -c $< -o $@

# Catch2's main is slow to compile, so it is shared unless another sanitizer has instrumented it.
STRESS_MAIN := $(if $(findstring -fsanitize,$(CXXFLAGS)),$(BUILD)/obj/tsan/tests/support/main.o,$(TEST_MAIN))
$(BUILD)/tests/stress-tsan: $(STRESS_FOLDERS:%=$(BUILD)/obj/tsan/%.o) $(STRESS_MAIN)
	$(call link,$(TSAN) $(shell $(PKG_CONFIG) --libs fmt) $(CATCH_LIBS))

$(BUILD)/tests/stress: $(call objects,tests/stress/launcher) | $(BUILD)/tests/stress-tsan
	$(call link)

UNPRIVILEGED_SUITES += $(BUILD)/tests/stress
