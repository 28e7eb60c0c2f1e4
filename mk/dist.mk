# `make dist`: an archive that runs without any installed library. `make dist-arm64` cross-compiles
# one on x86-64. `make test-dist` runs the first in a Debian 11 root and in a bare busybox root;
# DEBIAN_TREE=FOLDER keeps the former for the next time.
DIST_STAGE := $(BUILD)/dist
# $(call archive,TRIPLET)
archive = $(BUILD)/conclevel-$(VERSION)-$(firstword $(subst -, ,$(1))).tar.gz

$(BUILD)/launcher: packaging/dist/launcher.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D) && $(CXX) -x c -Os -static $(WARNINGS) $(CPPFLAGS) $(LDFLAGS) $< -o $@

.PHONY: dist dist-stage dist-arm64 test-dist
dist-stage:
	$(call packages,build)
	$(Q)rm -rf $(DIST_STAGE)
	$(Q)$(MAKE) $(JOBS) install $(BUILD)/launcher PREFIX=/ DESTDIR=$(DIST_STAGE)

dist: dist-stage
	$(Q)packaging/dist/build.sh $(DIST_STAGE) $(BUILD) / $(TRIPLET) $(call archive,$(TRIPLET))

# The manual page comes from the native build, since making it runs the program.
dist-arm64: dist-stage
	$(call packages,cross)
	$(Q)$(MAKE) $(ARM64_ROOT)/bin/busybox
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/arm64 $(ARM64_TOOLS) \
	  $(addprefix $(BUILD)/arm64/,conclevel conclevel-workload launcher)
	$(Q)packaging/dist/build.sh $(DIST_STAGE) $(BUILD)/arm64 $(ARM64_ROOT) aarch64-linux-gnu $(call archive,aarch64)

DIST_BUSYBOX = $(if $(filter arm64,$(BPF_ARCH)),$(ARM64_ROOT)/bin/busybox,$(BUSYBOX))
test-dist: dist
	$(call packages,release)
	$(Q)$(MAKE) -s $(DIST_BUSYBOX)
	$(Q)scripts/as-root.sh Tracing tests/package/dist.sh $(call archive,$(TRIPLET)) $(DIST_BUSYBOX) $(DEBIAN_TREE)
