# The commands that do their own set-up: `make demo`, `make test` and `make deps`.
#   INSTALL_PACKAGES=0  install nothing; only name the packages that are missing
INSTALL_PACKAGES ?= 1
export INSTALL_PACKAGES

# $(call packages,LISTS): a recipe line that installs what is missing of scripts/packages/LIST.txt.
packages = $(Q)scripts/install-packages.sh $(1)
# Building happens in a sub-make, which sees the packages just installed, and the lists of suites
# as the last makefile left them. It takes every CPU unless the caller gave -j.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

ifneq ($(filter all install,$(or $(MAKECMDGOALS),all)),)
UNFIT := $(strip $(shell scripts/unfit-for-build.sh '$(BPFTOOL)' '$(PKG_CONFIG)'))
ifneq ($(UNFIT),)
$(error $(UNFIT) Or use the archive that `make dist` makes on Debian 12 or 13, which needs nothing installed (docs/install.md))
endif
MISSING := $(strip $(shell scripts/missing-for-build.sh '$(CXX)' '$(CLANG)' '$(BPFTOOL)' '$(PKG_CONFIG)'))
ifneq ($(MISSING),)
$(error The build needs $(MISSING) (Debian's names). `make deps` installs them)
endif
endif

.PHONY: deps demo test test-build test-suites test-unit
deps:
	$(call packages,build test)

# A newcomer waits for the demo, so with nothing built and no flags given it makes a quick build.
# The copies are dated long ago, so that the next `make` replaces them.
DEMO_IS_QUICK := $(if $(wildcard $(BUILD)/obj),,$(filter file,$(origin CXXFLAGS)))
demo:
	$(call packages,build)
ifeq ($(DEMO_IS_QUICK),)
	$(Q)$(MAKE) $(JOBS) all
else
	$(Q)$(MAKE) $(JOBS) all QUICK=1 BUILD=$(BUILD)/quick
	$(Q)for name in conclevel conclevel-workload; do \
	  install $(BUILD)/quick/$$name $(BUILD)/ && touch -d 2000-01-01 $(BUILD)/$$name || exit; done
endif
	$(Q)scripts/as-root.sh Tracing scripts/demo.sh $(BUILD)
	$(Q)$(if $(DEMO_IS_QUICK),echo 'This is a quick build. `make -j$(shell nproc)` replaces it by the optimised one.')

test-build:
	$(Q)$(MAKE) -s $(JOBS) all $(TEST_PROGRAMS) $(UNPRIVILEGED_SUITES) $(LIVE_SUITES)

test: deps
	$(Q)$(MAKE) test-build
	$(Q)scripts/run-suites.sh $(UNPRIVILEGED_SUITES) --live $(LIVE_SUITES)
	$(Q)$(MAKE) accuracy-fixtures

test-unit: test-suites
	$(Q)$(MAKE) $(JOBS) accuracy-fixtures

test-suites:
	$(Q)$(MAKE) $(JOBS) $(UNPRIVILEGED_SUITES)
	$(Q)scripts/run-suites.sh $(UNPRIVILEGED_SUITES)
