# The accuracy corpus; see docs/accuracy.md. ACCURACY_FLAGS goes to the runner.
CORPUS := $(BUILD)/accuracy
CORPUS_NATIVE := $(addprefix $(CORPUS)/,posix cxx openmp service tbb waits)
CORPUS_QUICK := $(addprefix $(CORPUS)/,posix cxx rust go Cases.class)
CORPUS_SERVICES := $(addprefix $(CORPUS)/,client musl-service tokio-service go-service hikari.jar \
  mariadb-data postgres-data)
SERVICES := accuracy/programs/services
ACCURACY = scripts/as-root.sh Tracing $(PYTHON) -B -m accuracy.runner --build $(BUILD)

.PHONY: accuracy accuracy-quick accuracy-counters accuracy-fixtures accuracy-programs accuracy-test
accuracy: $(BUILD)/conclevel accuracy-programs
	$(Q)$(ACCURACY) --runs 5 $(ACCURACY_FLAGS)

accuracy-quick: $(BUILD)/conclevel $(CORPUS_QUICK)
	$(Q)$(ACCURACY) --quick $(ACCURACY_FLAGS)

accuracy-counters: all
	$(Q)$(ACCURACY) counters --runs 20 $(ACCURACY_FLAGS)

accuracy-programs: $(CORPUS_NATIVE) $(CORPUS_QUICK) $(CORPUS)/musl $(CORPUS_SERVICES) \
  $(BUILD)/conclevel-workload

accuracy-fixtures: $(BUILD)/conclevel
	$(Q)$(PYTHON) -B -m accuracy.runner fixtures --build $(BUILD)

accuracy-test:
	$(Q)$(PYTHON) -m unittest $(wildcard accuracy/*_test.py)

# The labels hold for these flags, so CXXFLAGS (sanitisers, -O0) is left out on purpose.
$(CORPUS)/openmp: private CORPUS_FLAGS := -fopenmp
$(CORPUS)/tbb: private CORPUS_FLAGS := -ltbb
$(CORPUS)/waits: private CORPUS_FLAGS := -lsqlite3
$(CORPUS_NATIVE): $(CORPUS)/%: accuracy/programs/%.cpp accuracy/programs/harness.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 -g $(WARNINGS) -I. $< $(CORPUS_FLAGS) -o $@

$(CORPUS)/Cases.class: accuracy/programs/Cases.java
	$(call say,JAVAC,$<)
	$(Q)mkdir -p $(@D) && javac -g -d $(@D) $<

$(CORPUS)/rust: accuracy/programs/cases.rs
	$(call say,RUSTC,$<)
	$(Q)mkdir -p $(@D) && MAKEFLAGS= rustc --edition 2021 -O -g $< -o $@

$(CORPUS)/musl: accuracy/programs/musl.c
$(CORPUS)/musl-service: $(SERVICES)/musl_service.c
$(CORPUS)/musl $(CORPUS)/musl-service:
	$(call say,MUSL,$<)
	$(Q)mkdir -p $(@D) && musl-gcc -O2 -g -static -Wall -Wextra $< -o $@

$(CORPUS)/client: $(SERVICES)/client.cpp accuracy/programs/percentile.h
	$(call say,CXX,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++20 -pthread -O2 $(WARNINGS) -I. $< -lmariadb -lpq -o $@

$(CORPUS)/tokio-service: $(wildcard $(SERVICES)/tokio/*)
	$(call say,CARGO,$(SERVICES)/tokio)
	$(Q)MAKEFLAGS= cargo build --quiet --release --locked --manifest-path $(SERVICES)/tokio/Cargo.toml \
	  --target-dir $(CORPUS)/cargo && cp $(CORPUS)/cargo/release/tokio-service $@

$(CORPUS)/go-service: $(wildcard $(SERVICES)/go/*)
	$(call say,GO,$(SERVICES)/go)
	$(Q)mkdir -p $(@D) && cd $(SERVICES)/go && CGO_ENABLED=0 go build -buildvcs=false -o $(abspath $@) .

HIKARI_JARS := $(patsubst %,/usr/share/java/%.jar,HikariCP slf4j-api slf4j-nop postgresql)
$(CORPUS)/hikari.jar: $(SERVICES)/HikariService.java
	$(call say,JAVAC,$<)
	$(Q)mkdir -p $(CORPUS)/hikari && javac -g -cp $(firstword $(HIKARI_JARS)) -d $(CORPUS)/hikari $<
	$(Q)printf 'Class-Path:%s\n' "$$(printf ' \n  %s' $(HIKARI_JARS))" >$(CORPUS)/hikari.manifest
	$(Q)jar -c -f $@ -m $(CORPUS)/hikari.manifest -e HikariService -C $(CORPUS)/hikari .

# Each case of a database starts from a copy of this folder.
$(CORPUS)/%-data: accuracy/launch/%.py
	$(call say,DATA,$@)
	$(Q)rm -rf $@ && mkdir -p $(@D) && $(PYTHON) -B -m accuracy.launch --built $(CORPUS) prepare $* && touch $@
