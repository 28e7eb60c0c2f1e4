# `make test-kernels` and `make test-arm64`: the tracer on Debian's kernels, in QEMU guests.
#   ONLY='deadlock idle'         run the checks of tests/kernels/checks.py with these words in their names
#   IN_GUEST='conclevel doctor'  run this command in each kernel instead

# The metapackage that follows each series, without its architecture.
KERNEL_SERIES := 6.1 6.12
KERNEL_PACKAGE_6.1 := linux-image-cloud
KERNEL_PACKAGE_6.12 := linux-image-6.12-cloud

# $(call kernels,ARCHITECTURE)
kernels = $(KERNEL_SERIES:%=$(DOWNLOADS)/linux-%-$(1)/vmlinuz)
$(DOWNLOADS)/linux-%-amd64/vmlinuz:
	$(Q)scripts/unpack-packages.sh amd64 $(@D) kernel $(KERNEL_PACKAGE_$*)-amd64
$(DOWNLOADS)/linux-%-arm64/vmlinuz:
	$(Q)scripts/unpack-packages.sh arm64 $(@D) kernel $(KERNEL_PACKAGE_$*)-arm64

# Debian 11's, which is too old and has to be refused.
OLD_KERNEL := $(DOWNLOADS)/linux-bullseye/vmlinuz
$(OLD_KERNEL):
	$(Q)RELEASE=bullseye scripts/unpack-packages.sh amd64 $(@D) kernel linux-image-cloud-amd64

$(BUILD)/tests/known-calls: $(BUILD)/obj/tests/kernels/known_calls.o
	$(call link)
$(BUILD)/tests/without-admin: $(BUILD)/obj/tests/kernels/without_admin.o
	$(call link)

$(BUILD)/tests/go-cases: $(wildcard accuracy/programs/*.go)
	$(call say,GO,$@)
	$(Q)mkdir -p $(@D) && CGO_ENABLED=0 GOARCH=$(if $(filter arm64,$(BPF_ARCH)),arm64,amd64) go build -o $@ $^

# $(call guest_programs,BUILD)
guest_programs = $(addprefix $(1)/,conclevel conclevel-workload tests/known-calls tests/without-admin \
  tests/go-cases)
export IN_GUEST
RUN_GUESTS = $(PYTHON) -B tests/kernels/run.py --only $(ONLY) --command "$$IN_GUEST"

# Unpacked, because the package conflicts with the busybox that most machines have.
BUSYBOX := $(DOWNLOADS)/busybox-amd64/bin/busybox
$(BUSYBOX):
	$(Q)scripts/unpack-packages.sh amd64 $(DOWNLOADS)/busybox-amd64 sysroot busybox-static

.PHONY: test-kernels test-kernels-slow test-arm64
test-kernels-slow: RUN_GUESTS += --slow
test-kernels test-kernels-slow:
	$(call packages,build kernels)
	$(Q)$(MAKE) $(JOBS) $(call guest_programs,$(BUILD)) $(call kernels,amd64) $(OLD_KERNEL) $(BUSYBOX)
	$(Q)$(RUN_GUESTS) --kernels $(call kernels,amd64) --too-old $(OLD_KERNEL) \
	  --programs $(BUSYBOX) $(call guest_programs,$(BUILD))

ARM64_ROOT := $(DOWNLOADS)/sysroot-arm64
$(ARM64_ROOT)/bin/busybox:
	$(Q)scripts/unpack-packages.sh arm64 $(ARM64_ROOT) sysroot busybox-static libc6-dev libstdc++-12-dev \
	  $(filter %-dev,$(shell cat scripts/packages/build.txt))

ARM64_LIBRARIES := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
ARM64_TOOLS := CXX='aarch64-linux-gnu-g++ --sysroot=$(ARM64_ROOT)' \
  CPPFLAGS='-Wno-psabi -idirafter $(ARM64_ROOT)/usr/include -idirafter $(ARM64_ROOT)/usr/include/aarch64-linux-gnu' \
  LDFLAGS='-L$(ARM64_LIBRARIES) -Wl,-rpath-link=$(ARM64_LIBRARIES):$(ARM64_ROOT)/lib/aarch64-linux-gnu' \
  PKG_CONFIG='env PKG_CONFIG_LIBDIR=$(ARM64_LIBRARIES)/pkgconfig pkg-config'

test-arm64: dist-arm64
	$(call packages,build arm64)
	$(Q)$(MAKE) $(ARM64_ROOT)/bin/busybox $(call kernels,arm64)
	$(Q)$(MAKE) $(JOBS) BUILD=$(BUILD)/arm64 $(ARM64_TOOLS) $(call guest_programs,$(BUILD)/arm64)
	$(Q)$(RUN_GUESTS) --architecture arm64 --sysroot $(ARM64_ROOT) --kernels $(call kernels,arm64) \
	  --archive $(call archive,aarch64) \
	  --programs $(ARM64_ROOT)/bin/busybox $(call guest_programs,$(BUILD)/arm64)
