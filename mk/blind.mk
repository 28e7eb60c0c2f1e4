# The blind cases; see docs/accuracy.md. They are no part of `make accuracy` or of CI.
BLIND := $(CORPUS)/blind
BLIND_SOURCE := accuracy/programs/blind

.PHONY: accuracy-blind accuracy-blind-programs
accuracy-blind: $(BUILD)/conclevel accuracy-blind-programs
	$(Q)$(ACCURACY) blind $(ACCURACY_FLAGS)

accuracy-blind-programs: $(addprefix $(BLIND)/,backend indexer gateway Shop.class) $(CORPUS)/client

$(BLIND)/backend: $(BLIND_SOURCE)/backend.cpp accuracy/programs/harness.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 -g $(WARNINGS) -I. $< -lsqlite3 -lz -o $@

$(BLIND)/indexer: $(BLIND_SOURCE)/indexer.rs
	$(call say,RUSTC,$<)
	$(Q)mkdir -p $(@D) && MAKEFLAGS= rustc --edition 2021 -O -g $< -o $@

$(BLIND)/gateway: $(BLIND_SOURCE)/gateway.go
	$(call say,GO,$<)
	$(Q)mkdir -p $(@D) && CGO_ENABLED=0 go build -o $@ $<

$(BLIND)/Shop.class: $(BLIND_SOURCE)/Shop.java
	$(call say,JAVAC,$<)
	$(Q)mkdir -p $(@D) && javac -g -d $(@D) $<
