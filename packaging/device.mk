# What `gputap --adb` pushes, in $(BUILD)/device/MACHINE. The programs are this Makefile again, with
# another compiler and another BUILD, and the layers and the load come from layers.mk.

DEVICE_ARCH ?= aarch64
DEVICE_DIR = $(BUILD)/device/$(DEVICE_ARCH)
GPUTAP_TOOLS ?= $(HOME)/.cache/gputap-tools

# The command without the offline step, `top`, `selftest` and --adb, which are for the computer.
$(BUILD)/gputap-recorder: $(call objects,$(addprefix recorder/,$(filter-out \
		cli/offline/% cli/adb/% cli/selftest/% cli/top/% cli/capture/tar.c,$(CLI_SOURCES)))) \
		$(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS)

$(BUILD)/obj/recorder/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DGPUTAP_RECORDER_ONLY $(WARNINGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

.PHONY: device cross sysroot sysroot-armel

# This system's pkg-config knows nothing of the device, and other compilers have other warnings.
OTHER_COMPILER = PKG_CONFIG=true WARNINGS='$(filter-out -Werror,$(WARNINGS))'

# Static, from Debian's libraries, so that they need nothing of Android's.
DEBIAN_ARCH = $(patsubst x86_64,amd64,$(patsubst aarch64,arm64,$(DEVICE_ARCH)))
DEBIAN_TRIPLET = $(DEVICE_ARCH)-linux-gnu
ifeq ($(DEVICE_ARCH),armv7l)
DEBIAN_ARCH = armhf
DEBIAN_TRIPLET = arm-linux-gnueabihf
endif
SYSROOT = $(GPUTAP_TOOLS)/sysroot-$(DEBIAN_ARCH)
CROSS_BUILD = $(BUILD)/cross/$(DEVICE_ARCH)
CROSS_FLAGS = BUILD=$(CROSS_BUILD) CFLAGS=-O2 CPPFLAGS='-isystem $(SYSROOT)/usr/include/libdrm' \
	CC='clang --target=$(DEBIAN_TRIPLET) --sysroot=$(SYSROOT)' $(OTHER_COMPILER)

# Vulkan's headers are the same for every machine, and only the tests need them there.
sysroot:
	scripts/unpack-debian $(SYSROOT) $(DEBIAN_ARCH) '' libc6 libc6-dev linux-libc-dev \
		libgcc-12-dev libgcc-s1 libdrm-dev libprotobuf-c-dev \
		libcmocka-dev libcmocka0 libjson-c-dev libzstd-dev libisal-dev libisal2 \
		libegl-dev libgles-dev libgl-dev libglx-dev
	cp -ru /usr/include/vulkan /usr/include/vk_video $(SYSROOT)/usr/include/

sysroot-armel:
	scripts/unpack-debian $(GPUTAP_TOOLS)/$@ armel '' libc6 libc6-dev linux-libc-dev \
		libgcc-12-dev libgcc-s1

# An arm64 device may run 32-bit apps too.
APP_MACHINES = $(DEVICE_ARCH) $(if $(filter aarch64,$(DEVICE_ARCH)),armv7l)

device:
	@scripts/install-packages scripts/packages.txt packaging/packages.txt
	$(MAKE) sysroot $(if $(filter armv7l,$(APP_MACHINES)),sysroot-armel)
	$(MAKE) $(OTHER_COMPILER) $(APP_MACHINES:%=android-layers-%)
	for machine in $(APP_MACHINES); do \
		install -D -t $(BUILD)/device/$$machine $(BUILD)/android/$$machine/*.so \
			$(BUILD)/android/$$machine/gputap-load || exit; \
	done
	$(MAKE) $(CROSS_FLAGS) LDFLAGS='-fuse-ld=lld -static -s' \
		$(CROSS_BUILD)/gputapd $(CROSS_BUILD)/gputap-recorder
	install -D $(CROSS_BUILD)/gputapd $(DEVICE_DIR)/gputapd
	install -D $(CROSS_BUILD)/gputap-recorder $(DEVICE_DIR)/gputap

# Any other target for the device, linked dynamically: make cross TARGETS=tests/unit/test_fdinfo
cross: sysroot
	$(MAKE) $(CROSS_FLAGS) LDFLAGS=-fuse-ld=lld $(addprefix $(CROSS_BUILD)/,$(TARGETS))
