# `make lint` and `make format`. `make tidy/FOLDER` runs clang-tidy on one folder.
SOURCE_FOLDERS := $(wildcard bpf include src workloads tests accuracy bench)
sources = $(shell find $(SOURCE_FOLDERS) -type f \( $(1) \) | sort)
C_FAMILY = $(call sources,-name '*.c' -o -name '*.cpp' -o -name '*.h')
TIDY := clang-tidy --quiet --config-file=.clang-tidy
TIDY_CXX = -std=c++20 -fopenmp $(INCLUDES)
quietly = out=$$($(1) 2>&1) || { printf '%s\n' "$$out"; exit 1; }

# Nearly all of clang-tidy's time goes to library headers, so it is given few files, each of which
# includes a folder, or one of these trees. A folder of programs has a main() in each file.
TIDY_TREES := tests/unit tests/live $(WHOLE_TREES) src/export
tidied = $(sort $(wildcard $(addsuffix /*.cpp,$(if $(filter $(1),$(TIDY_TREES)),$(call tree,$(1)),$(1)))))

tidy/%: FORCE
	$(call say,TIDY,$*)
	$(Q)files='$(call tidied,$*)'; [ -n "$$files" ] || exit 0; \
	  if [ "$$(grep -l '^int main' $$files | wc -l)" -le 1 ] && [ $* != tests/fuzz ]; then \
	    mkdir -p $(BUILD)/tidy/$* && printf '#include "%s"\n' $$files > $(BUILD)/tidy/$*/all.cpp; \
	    files=$(BUILD)/tidy/$*/all.cpp; fi; \
	  $(call quietly,$(TIDY) $$files -- $(TIDY_CXX))
	$(Q)$(if $(wildcard $*/*.c),$(call quietly,$(TIDY) $(wildcard $*/*.c) -- \
	  $(if $(filter bpf,$*),$(BPF_FLAGS),-fopenmp -I.)),true)
tidy/src/probe: | $(SKELETON)

.PHONY: lint lint-format lint-tidy lint-layers lint-shell lint-python format
lint: lint-format lint-layers lint-shell lint-python lint-tidy

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_FAMILY)

OUTSIDE_TREES = $(filter-out %.h $(foreach t,$(TIDY_TREES),$(call tidied,$(t))),$(C_FAMILY))
lint-tidy: $(addprefix tidy/,$(TIDY_TREES) $(patsubst %/,%,$(sort $(dir $(OUTSIDE_TREES)))))

lint-layers:
	$(Q)scripts/check-layers.sh $(foreach m,$(MODULES),'$(m):$(USES_$(m))')

lint-shell:
	$(Q)shellcheck -x .ci/run $(shell find scripts packaging $(SOURCE_FOLDERS) -name '*.sh' -o -name '*.bash')

# Debian 12 has no ruff, so the Python tools come from PyPI, pinned.
PYTHON_PINS := scripts/packages/python-tools.txt
PYTHON_TOOLS ?= $(DOWNLOADS)/python-tools-$(firstword $(shell cksum < $(PYTHON_PINS)))
$(PYTHON_TOOLS)/installed:
	$(Q)$(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet --disable-pip-version-check -r $(PYTHON_PINS) && touch $@

PYTHON_FILES = $(shell find scripts $(SOURCE_FOLDERS) -name '*.py' | sort)
lint-python: $(PYTHON_TOOLS)/installed
	$(Q)$(PYTHON_TOOLS)/bin/ruff check --quiet $(PYTHON_FILES)
	$(Q)$(PYTHON_TOOLS)/bin/ruff format --quiet --diff $(PYTHON_FILES)
	$(Q)$(PYTHON_TOOLS)/bin/mypy --strict --explicit-package-bases --no-error-summary \
	  $(filter-out tests/% %_test.py,$(PYTHON_FILES))

format: $(PYTHON_TOOLS)/installed
	$(Q)clang-format -i $(C_FAMILY)
	$(Q)$(PYTHON_TOOLS)/bin/ruff format --quiet $(PYTHON_FILES)
