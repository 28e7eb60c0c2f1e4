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
MISSING := $(strip $(shell scripts/missing-for-build.sh '$(CXX)' '$(CLANG)' '$(BPFTOOL)' '$(PKG_CONFIG)'))
ifneq ($(MISSING),)
$(error The build needs $(MISSING) (Debian's names). `make deps` installs them)
endif
endif

.PHONY: deps demo test test-build test-unit
deps:
	$(call packages,build test)

demo:
	$(call packages,build)
	$(Q)$(MAKE) $(JOBS) all
	$(Q)scripts/as-root.sh Tracing scripts/demo.sh $(BUILD)

test-build:
	$(Q)$(MAKE) -s $(JOBS) all $(TEST_PROGRAMS) $(UNPRIVILEGED_SUITES) $(LIVE_SUITES)

test: deps
	$(Q)$(MAKE) test-build
	$(Q)scripts/run-suites.sh $(UNPRIVILEGED_SUITES) --live $(LIVE_SUITES)

test-unit:
	$(Q)$(MAKE) $(JOBS) $(UNPRIVILEGED_SUITES)
	$(Q)scripts/run-suites.sh $(UNPRIVILEGED_SUITES)
