# The layers and gputap-load for Android, in $(BUILD)/android/MACHINE, by Debian's clang and lld with no NDK.

BIONIC_HEADER := probes/app/bionic.h
ANDROID_INCLUDE := $(BUILD)/android/include

ANDROID_MACHINES := aarch64 armv7l x86_64
ANDROID_TARGET_aarch64 := aarch64-linux-android29
ANDROID_TARGET_x86_64 := x86_64-linux-android29
ANDROID_TARGET_armv7l := armv7a-linux-androideabi29 -meabi gnu

# armv7 has no instructions for 64-bit division. Debian's armel passes floats as Android does.
ANDROID_HELPERS_armv7l = $(wildcard $(GPUTAP_TOOLS)/sysroot-armel/usr/lib/gcc/*/*/libgcc.a)

# Emulated TLS would need a runtime library of the NDK's.
ANDROID_CFLAGS := -std=c11 -O2 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fno-emulated-tls -nostdlibinc -I. -isystem $(ANDROID_INCLUDE)

# Both page sizes are needed, or RELRO ends inside one of the 16 KiB pages of newer devices.
ANDROID_LDFLAGS := -nostdlib -fuse-ld=lld -Wl,--no-undefined,--gc-sections,--exclude-libs,ALL \
	-Wl,-z,max-page-size=16384,-z,common-page-size=16384
ANDROID_LIBRARY_FLAGS = -shared -Wl,-soname,$(@F),-Bsymbolic,-z,nodelete

.PHONY: $(ANDROID_MACHINES:%=android-layers-%)

# Of this system's headers only Khronos's may be seen.
$(ANDROID_INCLUDE)/errno.h:
	@mkdir -p $(@D)/sys
	ln -sf $(addprefix /usr/include/,EGL GLES2 GLES3 KHR vk_video vulkan) $(@D)
	for name in fcntl pthread stdio stdlib string sys/resource time unistd errno; do \
		echo '#include "$(BIONIC_HEADER)"' >$(@D)/$$name.h; \
	done

# Empty functions to link against, so that a call which bionic.h lacks fails here and not in an app.
# $(1) is how the lines of the header that declare them begin.
android_stub = mkdir -p $(@D) && sed -n 's/^$(1) [^(]*[ *]\(\w\+\) \?(.*/void \1(void) {}/p' $< | \
	clang --target=$(ANDROID_TARGET_$*) -w -fPIC -fno-builtin -fno-unwind-tables \
	$(ANDROID_LDFLAGS) $(ANDROID_LIBRARY_FLAGS) -x c - -o $@

$(BUILD)/android/%/stub/libc.so: $(BIONIC_HEADER)
	$(call android_stub,extern)
$(BUILD)/android/%/stub/libEGL.so: /usr/include/EGL/egl.h
	$(call android_stub,EGLAPI)
$(BUILD)/android/%/stub/libGLESv2.so: /usr/include/GLES2/gl2.h
	$(call android_stub,GL_APICALL)

define ANDROID_OBJECT_RULE
$(BUILD)/obj/android/$(1)/%.o: %.c | $(ANDROID_INCLUDE)/errno.h
	@mkdir -p $$(@D)
	clang --target=$(ANDROID_TARGET_$(1)) $(ANDROID_CFLAGS) $$(WARNINGS) -MD -MP -c -o $$@ $$<
endef
$(foreach machine,$(ANDROID_MACHINES),$(eval $(call ANDROID_OBJECT_RULE,$(machine))))

define ANDROID_LINK_RULE
android-layers-$(1): $(BUILD)/android/$(1)/$(2)
$(BUILD)/android/$(1)/$(2): $(call objects,$(addprefix android/$(1)/,$(3))) \
		$(patsubst %,$(BUILD)/android/$(1)/stub/lib%.so,$(4))
	clang --target=$(ANDROID_TARGET_$(1)) $$(ANDROID_LDFLAGS) $(5) -o $$@ $$^ $$(ANDROID_HELPERS_$(1))
endef

# These make the rules for a layer, or for a program that draws: $(call android_layer,NAME,SOURCES)
android_layer = $(foreach machine,$(ANDROID_MACHINES), \
	$(eval $(call ANDROID_LINK_RULE,$(machine),$(1),$(2),c,$$(ANDROID_LIBRARY_FLAGS))))
android_program = $(foreach machine,$(ANDROID_MACHINES), \
	$(eval $(call ANDROID_LINK_RULE,$(machine),$(1),$(2),EGL GLESv2 c,-pie)))
