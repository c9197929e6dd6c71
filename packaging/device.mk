# What `gputap --adb` pushes, in $(BUILD)/device/MACHINE. Each is this Makefile again, with another
# compiler and another BUILD.

DEVICE_ARCH ?= aarch64
DEVICE_DIR = $(BUILD)/device/$(DEVICE_ARCH)
GPUTAP_TOOLS ?= $(HOME)/.cache/gputap-tools

# The command without the offline step and --adb, which are for the computer.
$(BUILD)/gputap-recorder: $(call objects,$(addprefix recorder/,$(filter-out \
		cli/offline/% cli/adb/%,$(CLI_SOURCES)))) $(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS)

$(BUILD)/obj/recorder/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DGPUTAP_RECORDER_ONLY $(WARNINGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

.PHONY: device cross sysroot ndk ndk-layer

# This system's pkg-config knows nothing of the device, and other compilers have other warnings.
OTHER_COMPILER = PKG_CONFIG=true WARNINGS='$(filter-out -Werror,$(WARNINGS))'

# Static, from Debian's libraries, so that they run on Android without the NDK.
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
		libcmocka-dev libcmocka0 libjson-c-dev libzstd-dev zlib1g-dev \
		libegl-dev libgles-dev libgl-dev libglx-dev
	cp -ru /usr/include/vulkan /usr/include/vk_video $(SYSROOT)/usr/include/

device:
	@scripts/install-packages scripts/packages.txt packaging/packages.txt
	$(MAKE) sysroot
	$(MAKE) $(CROSS_FLAGS) LDFLAGS='-fuse-ld=lld -static -s' \
		$(CROSS_BUILD)/gputapd $(CROSS_BUILD)/gputap-recorder
	install -D $(CROSS_BUILD)/gputapd $(DEVICE_DIR)/gputapd
	install -D $(CROSS_BUILD)/gputap-recorder $(DEVICE_DIR)/gputap

# Any other target for the device, linked dynamically: make cross TARGETS=tests/unit/test_fdinfo
cross: sysroot
	$(MAKE) $(CROSS_FLAGS) LDFLAGS=-fuse-ld=lld $(addprefix $(CROSS_BUILD)/,$(TARGETS))

# Against bionic. NDK_DEPS holds include/ and lib/ with static protobuf-c and libdrm for Android.
NDK ?= $(ANDROID_NDK_HOME)
NDK_TARGET = $(patsubst armv7l-linux-android,armv7a-linux-androideabi,$(DEVICE_ARCH)-linux-android)29
NDK_BIN = $(or $(firstword $(wildcard $(NDK)/toolchains/llvm/prebuilt/*/bin)), \
	$(error NDK=$(NDK) does not name the folder of an Android NDK))
NDK_BUILD = $(BUILD)/ndk/$(DEVICE_ARCH)
NDK_FLAGS = BUILD=$(NDK_BUILD) CC='$(NDK_BIN)/clang --target=$(NDK_TARGET)' AR=$(NDK_BIN)/llvm-ar \
	CFLAGS=-O2 $(OTHER_COMPILER) RECORDER_LIBS='-lprotobuf-c -ldrm -llog -lm' \
	CPPFLAGS='$(addprefix -isystem $(NDK_DEPS),$(if $(NDK_DEPS),/include /include/libdrm))' \
	LDFLAGS='$(addprefix -L,$(NDK_DEPS:%=%/lib)) -Wl,-z,max-page-size=16384 -s'

# The layers need only the NDK.
NDK_LAYERS = $(addprefix $(NDK_BUILD)/,libgputap-layer-android.so libVkLayer_gputap.so)
ndk-layer:
	$(MAKE) $(NDK_FLAGS) $(NDK_LAYERS)
	install -D -t $(DEVICE_DIR) $(NDK_LAYERS)

ndk: ndk-layer
	$(if $(NDK_DEPS),,$(error set NDK_DEPS; see docs/android.md))
	$(MAKE) $(NDK_FLAGS) $(NDK_BUILD)/gputapd $(NDK_BUILD)/gputap-recorder
	install -D $(NDK_BUILD)/gputapd $(DEVICE_DIR)/gputapd
	install -D $(NDK_BUILD)/gputap-recorder $(DEVICE_DIR)/gputap
