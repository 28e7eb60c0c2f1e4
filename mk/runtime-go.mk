# Go's corpus programs, and their test on several releases. See docs/go.md.
GO_VERSIONS ?= 1.20 1.22 1.24 1.26
GO_CASES := accuracy/programs/cases.go accuracy/programs/waiting.go

# go-stripped is built as a release often is. go-cgo has C code in front of Go's, and is put together
# by the system's linker.
GO_PROGRAMS := go go-stripped go-cgo
$(CORPUS)/go: private GO_BUILD := CGO_ENABLED=0 go build
$(CORPUS)/go-stripped: private GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags='-s -w'
$(CORPUS)/go-cgo: private GO_BUILD := CGO_ENABLED=1 CC='$(CC)' CXX='$(CXX)' go build -buildmode=pie \
  -ldflags='-s -w -linkmode=external'
$(addprefix $(CORPUS)/,$(GO_PROGRAMS)): $(GO_CASES)
	$(call say,GO,$@)
	$(Q)mkdir -p $(@D) && $(GO_BUILD) -o $@ $^
accuracy-programs: $(addprefix $(CORPUS)/,$(GO_PROGRAMS))

.PHONY: test-runtime-go
test-runtime-go: $(BUILD)/conclevel
	$(call test_runtime,go-*,$(GO_PROGRAMS),$(addprefix go-nocgo=,$(GO_VERSIONS)))
