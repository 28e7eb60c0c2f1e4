# `make test-runtimes` traces each language's corpus cases on several versions of its runtime.
# mk/runtime-NAME.mk defines test-runtime-NAME, whose recipe is one call of test_runtime.
# ACCURACY_FLAGS goes to the runner. Recordings are left in $(BUILD)/runtimes/VERSION/kept.
RUNTIMES := $(patsubst mk/runtime-%.mk,%,$(wildcard mk/runtime-*.mk))

# $(call test_runtime,CASES,PROGRAMS,VERSIONS)
#   CASES     a pattern of case names, such as go-*
#   PROGRAMS  the files of $(CORPUS) to build with each version; may be empty
#   VERSIONS  conda-forge packages, such as openjdk=11; join several with commas through $(comma)
comma := ,
test_runtime = $(Q)DOWNLOADS='$(DOWNLOADS)' MAKE='$(MAKE)' PYTHON='$(PYTHON)' \
  ACCURACY_FLAGS='$(ACCURACY_FLAGS)' scripts/test-runtime.sh $(BUILD) '$(strip $(1))' '$(strip $(2))' $(3)

# One after another, whatever -j says: each needs the machine to itself.
.PHONY: test-runtimes
test-runtimes:
	$(Q)status=0; for name in $(RUNTIMES); do $(MAKE) test-runtime-$$name || status=1; done; exit $$status
