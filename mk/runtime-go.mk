# Go's test programs, and their test on several releases. See docs/go.md.
GO_VERSIONS ?= 1.20 1.22 1.24 1.26
GO_CASES ?= go-*

# go-stripped has no symbols and no paths, is position-independent, and has C code in front of Go's.
GO_CORPUS := $(CORPUS)/go $(CORPUS)/go-stripped
GO_SUBJECTS := $(addprefix $(BUILD)/tests/subjects/,goroutines goroutines-stripped)
$(GO_CORPUS) $(GO_SUBJECTS): private GO_BUILD := CGO_ENABLED=0 go build
$(CORPUS)/go-stripped: private GO_BUILD := CGO_ENABLED=1 CC=cc go build -trimpath -buildmode=pie \
  -ldflags='-s -w -linkmode=external'
$(BUILD)/tests/subjects/goroutines-stripped: private GO_BUILD += -ldflags='-s -w'
$(GO_CORPUS): $(wildcard accuracy/programs/*.go)
$(GO_SUBJECTS): tests/subjects/goroutines.go
$(GO_CORPUS) $(GO_SUBJECTS):
	$(call say,GO,$@)
	$(Q)mkdir -p $(@D) && $(GO_BUILD) -o $@ $^

accuracy-programs: $(GO_CORPUS)
$(BUILD)/tests/unit-runtime: $(call modules,target) | $(GO_SUBJECTS)

.PHONY: go-subjects test-runtime-go bench-go
go-subjects: $(GO_SUBJECTS)

# On each release the reader's unit tests, and then the corpus's cases.
test-runtime-go: $(BUILD)/conclevel $(BUILD)/tests/unit-runtime
	$(Q)for version in $(GO_VERSIONS); do echo "== the reader on Go $$version"; \
	  prefix=$$(scripts/fetch-runtime.sh '$(DOWNLOADS)' go-nocgo=$$version) && \
	  folder=$(BUILD)/runtimes/$$(basename $$prefix) && \
	  env -u GOROOT PATH="$$prefix/bin:$$PATH" $(MAKE) -s BUILD=$$folder go-subjects && \
	  TEST_GO_SUBJECTS=$$folder/tests/subjects $(BUILD)/tests/unit-runtime '[go]' || exit; done
	$(call test_runtime,$(GO_CASES),$(notdir $(GO_CORPUS)),$(addprefix go-nocgo=,$(GO_VERSIONS)))

bench-go: $(BUILD)/conclevel $(CORPUS)/go
	$(Q)scripts/as-root.sh Tracing $(PYTHON) -B -m bench.go --build $(BUILD) $(BENCH_FLAGS)
