# Code that is loaded into apps. It links no GL, and exports only what it marks.

TRANSPORT_SOURCES := $(addprefix probes/app/transport/,channel.c stream.c)
GL_TIMER_SOURCES := $(TRANSPORT_SOURCES) \
	$(addprefix probes/app/gl/,driver.c gpu_clock.c span.c timer.c)
GL_HOOK_SOURCES := $(patsubst %,probes/app/gl/layer/hooks_%.c,compile egl flush query work)
GLX_HOOK_SOURCE := probes/app/gl/layer/hooks_glx.c
GL_LAYER_SOURCES := $(GL_TIMER_SOURCES) $(GL_HOOK_SOURCES) \
	$(addprefix probes/app/gl/layer/,context.c frames.c)
GL_ANDROID_SOURCES := $(GL_LAYER_SOURCES) probes/app/gl/layer/android.c \
	probes/app/transport/transport_file.c

GL_LIBRARY := $(BUILD)/libgputap-gl.so
GL_LAYER := $(BUILD)/libgputap-layer.so
LINK_GUEST = $(LINK) -shared -Wl,-soname,$(@F),--exclude-libs,ALL,-Bsymbolic,-z,nodelete

all: $(GL_LIBRARY) $(GL_LAYER)

$(BUILD)/obj/probes/app/%.o: private ALL_CFLAGS += -fvisibility=hidden

$(GL_LIBRARY).0: $(call objects,$(GL_TIMER_SOURCES) probes/app/gl/library.c \
		probes/app/transport/transport_socket.c) $(BASE)
	$(LINK_GUEST)

$(GL_LIBRARY): $(GL_LIBRARY).0
	ln -sf $(<F) $@

$(call android_layer,libgputap-layer-android.so,$(GL_ANDROID_SOURCES))

# The preloaded layer goes into any command, where a sanitizer's runtime cannot follow. It is always
# optimised, for the tail call in dlsym.c.
$(BUILD)/obj/preloaded/%.o $(BUILD)/obj/direct/%.o: private ALL_CFLAGS += -O2 -fno-sanitize=all \
	-fvisibility=hidden -ftls-model=initial-exec

$(GL_LAYER): $(call objects,$(addprefix preloaded/,$(GL_LAYER_SOURCES) base/socket.c \
		$(GLX_HOOK_SOURCE) $(addprefix probes/app/gl/layer/,dlsym.c linux.c) \
		probes/app/transport/transport_socket.c) \
		$(addprefix direct/,$(GL_HOOK_SOURCES) $(GLX_HOOK_SOURCE)))
	$(LINK_GUEST) -fno-sanitize=all -ldl

$(BUILD)/obj/preloaded/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DLAYER_IS_PRELOADED $(WARNINGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/obj/direct/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DHOOKS_ARE_DIRECT $(WARNINGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<
