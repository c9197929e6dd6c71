# install, uninstall and deb.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/.*GPUTAP_VERSION "\(.*\)"/\1/p' base/version.h)

# gputap finds the layers, its load and the device binaries from where it is itself, in ../lib/gputap.
# The Vulkan manifest there is for `record`, and the one in share/ for apps that users start.
BINDIR = $(PREFIX)/bin
PRIVATE_DIR = $(PREFIX)/lib/gputap
DOC_DIR = $(PREFIX)/share/doc/gputap

# $(1) is "install" or "remove", so that one list serves both.
define INSTALLED_FILES
	$(call $(1)_program,$(BUILD)/gputap,$(BINDIR)/gputap)
	$(call $(1)_program,$(BUILD)/gputapd,$(BINDIR)/gputapd)
	$(call $(1)_program,$(LOAD),$(PRIVATE_DIR)/gputap-load)
	$(call $(1)_data,$(GL_LAYER),$(PRIVATE_DIR)/libgputap-layer.so)
	$(call $(1)_data,$(VULKAN_LAYER),$(PRIVATE_DIR)/libgputap-vulkan.so)
	$(call $(1)_data,$(BUILD)/$(VULKAN_MANIFEST),$(PRIVATE_DIR)/$(VULKAN_MANIFEST))
	$(call $(1)_template,probes/app/vulkan/manifest.json.in,$(PREFIX)/share/$(VULKAN_MANIFEST))
	$(call $(1)_data,$(GL_LIBRARY).0,$(LIBDIR)/libgputap-gl.so.0)
	$(call $(1)_link,libgputap-gl.so.0,$(LIBDIR)/libgputap-gl.so)
	$(call $(1)_data,probes/app/gl/gputap-gl.h,$(PREFIX)/include/gputap-gl.h)
	$(call $(1)_template,packaging/gputap-gl.pc.in,$(LIBDIR)/pkgconfig/gputap-gl.pc)
	$(call $(1)_template,init/gputapd.service.in,$(PREFIX)/lib/systemd/system/gputapd.service)
	$(call $(1)_data,init/gputapd.socket,$(PREFIX)/lib/systemd/system/gputapd.socket)
	$(call $(1)_data,init/gputap.sysusers,$(PREFIX)/lib/sysusers.d/gputap.conf)
	$(call $(1)_template,docs/man/gputap.1,$(PREFIX)/share/man/man1/gputap.1)
	$(call $(1)_template,docs/man/gputapd.8,$(PREFIX)/share/man/man8/gputapd.8)
	$(call $(1)_data,packaging/completion.bash,$(PREFIX)/share/bash-completion/completions/gputap)
endef

install_program = install -D -m 755 $(1) '$(DESTDIR)$(2)'
install_data = install -D -m 644 $(1) '$(DESTDIR)$(2)'
install_link = ln -sf $(1) '$(DESTDIR)$(2)'
install_template = sed -e 's|@VERSION@|$(VERSION)|; s|@BINDIR@|$(BINDIR)|; s|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@LIBRARY@|../../../lib/gputap/libgputap-vulkan.so|' \
	-e 's|@INCLUDEDIR@|$(PREFIX)/include|' $(1) | install -D -m 644 /dev/stdin '$(DESTDIR)$(2)'
$(foreach kind,program data link template,$(eval remove_$(kind) = $$(RM) '$$(DESTDIR)$$(2)'))

.PHONY: install uninstall deb

# What `make device` has built goes along.
install: all
	$(call INSTALLED_FILES,install)
	install -D -m 644 -t '$(DESTDIR)$(DOC_DIR)' CHANGELOG.md init/gputapd.conf docs/*.md docs/*.png
	install -D -m 644 -t '$(DESTDIR)$(DOC_DIR)/gpus' docs/gpus/*.md
	for file in $$(cd $(BUILD) && find device -type f 2>/dev/null); do \
		install -D $(BUILD)/$$file '$(DESTDIR)$(PRIVATE_DIR)'/$$file || exit; \
	done

uninstall:
	$(call INSTALLED_FILES,remove)
	$(RM) -r '$(DESTDIR)$(PRIVATE_DIR)' '$(DESTDIR)$(DOC_DIR)'

DEB_TREE := $(BUILD)/deb/debian/gputap

# `device` installs what the rest needs, so that is left to a second make.
deb: device
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(DEB_TREE)) PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(DEB_TREE) $(VERSION) $(abspath $(BUILD))
