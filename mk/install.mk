# `make install`, `make uninstall`, `make deb`, and their tests.
PREFIX ?= /usr/local
DESTDIR ?=

# The options in the manual page come from the program's own grammar.
MANUAL := $(BUILD)/conclevel.1
$(MANUAL): packaging/conclevel.1.in $(BUILD)/conclevel
	$(call say,MAN,$@)
	$(Q)$(BUILD)/conclevel --manual-options > $@.options
	$(Q)sed -e '/@OPTIONS@/{r $@.options' -e 'd}' $< > $@
$(BUILD)/tests/live-cli: | $(MANUAL)

# SOURCE:DESTINATION, below the prefix. Nothing is setuid, and nothing gets capabilities.
INSTALLED_PROGRAMS := $(BUILD)/conclevel:bin/conclevel $(BUILD)/conclevel-workload:bin/conclevel-workload
INSTALLED_DATA := \
  $(MANUAL):share/man/man1/conclevel.1 \
  packaging/conclevel-workload.1:share/man/man1/conclevel-workload.1 \
  packaging/conclevel.bash:share/bash-completion/completions/conclevel \
  packaging/_conclevel:share/zsh/site-functions/_conclevel \
  packaging/report.schema.json:share/conclevel/report.schema.json \
  packaging/alerts.yml:share/conclevel/alerts.yml \
  packaging/conclevel-top.service:share/conclevel/conclevel-top.service \
  LICENSE:share/doc/conclevel/copyright

# $(call install_files,MODE,PAIRS)
install_files = for pair in $(2); do \
  install -D -m $(1) "$${pair%:*}" "$(DESTDIR)$(PREFIX)/$${pair\#\#*:}" || exit; done

.PHONY: install uninstall deb test-package test-release
install: all $(MANUAL)
	$(call say,COPY,$(DESTDIR)$(PREFIX))
	$(Q)$(call install_files,755,$(INSTALLED_PROGRAMS))
	$(Q)$(call install_files,644,$(INSTALLED_DATA))

uninstall:
	$(Q)for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do \
	  rm -f "$(DESTDIR)$(PREFIX)/$${pair##*:}" || exit; done
	$(Q)for folder in "$(DESTDIR)$(PREFIX)/share/conclevel" "$(DESTDIR)$(PREFIX)/share/doc/conclevel"; do \
	  [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done

deb:
	$(call packages,build package)
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) $(JOBS) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/conclevel
	$(Q)packaging/debian/build.sh $(BUILD) $(VERSION)

test-package: deb
	$(Q)MAKE='$(MAKE)' tests/package/refusals.sh
	$(Q)MAKE='$(MAKE)' tests/package/package.sh $(BUILD) $(VERSION)

# DEBIAN_TREE=FOLDER keeps the debootstrap trees for the next time.
DEBIAN_RELEASES ?= bookworm trixie
test-release:
	$(call packages,build release)
	$(Q)tests/package/release.sh '$(DEBIAN_TREE)' $(DEBIAN_RELEASES)
