# The HotSpot reader on several JDKs; see docs/java.md.
JDKS ?= openjdk=11 openjdk=17 openjdk=21 openjdk=25

.PHONY: test-runtime-jvm
test-runtime-jvm: $(BUILD)/conclevel $(BUILD)/accuracy/Cases.class
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m accuracy.jcmd --build $(BUILD)
	$(call test_runtime,java-*,Cases.class,$(JDKS))

# For scripts/jvm-image.sh, which makes the files of tests/fixtures/jvm.
$(BUILD)/tests/jvm_image: $(BUILD)/obj/tests/tools/jvm_image.o $(call modules,target runtime)
	$(call link,$(LIBS))
