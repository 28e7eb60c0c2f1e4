# The HotSpot reader on several JDKs; see docs/java.md.
JDKS ?= openjdk=11 openjdk=17 openjdk=21 openjdk=25

.PHONY: test-runtime-jvm bench-java
test-runtime-jvm: $(BUILD)/conclevel
	$(call test_runtime,java-*,Cases.class,$(JDKS))

bench-java: $(BUILD)/conclevel $(CORPUS)/Cases.class
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m bench.java --build $(BUILD) $(BENCH_FLAGS)

# For scripts/jvm-image.sh, which makes the files of tests/fixtures/jvm.
$(BUILD)/tests/jvm_image: $(BUILD)/obj/tests/tools/jvm_image.o $(call modules,target runtime)
	$(call link,$(LIBS))
