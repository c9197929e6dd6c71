# What the tests of libgputap-gl and the layer need.

GL_TEST_APPS := $(addprefix $(BUILD)/tests/gl/,app wall_time)
WITH_GL_LIBRARY = -L$(BUILD) -lgputap-gl -Wl,-rpath,'$$ORIGIN/../..'

test-programs: $(GL_TEST_APPS)

$(GL_TEST_APPS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,demo/headless.c) $(GL_LIBRARY)
	$(LINK) $(WITH_GL_LIBRARY) -lEGL -lGLESv2 -ldl

GL_LIBRARY_TESTS := $(addprefix $(BUILD)/tests/unit/,test_frames test_gl_library)
$(GL_LIBRARY_TESTS): $(GL_LIBRARY)
$(GL_LIBRARY_TESTS): private LDLIBS = $(WITH_GL_LIBRARY)
$(BUILD)/tests/unit/test_frames: $(call objects,$(addprefix probes/app/transport/,channel.c \
	stream.c transport_socket.c)) $(BASE)
$(BUILD)/tests/unit/test_gl_layer: $(BUILD)/libgputap-layer-android.so
$(BUILD)/tests/unit/test_gpu_clock: $(call objects,probes/app/gl/gpu_clock.c)
$(BUILD)/tests/unit/test_gl_span: $(call objects,probes/app/gl/span.c)

test-programs: $(BUILD)/tests/gl/null_app

$(BUILD)/tests/gl/libnull-gl.so: $(call objects,tests/gl/null_gl.c)
	$(LINK) -shared

$(BUILD)/tests/gl/null_app: $(call objects,tests/gl/null_app.c) $(BUILD)/tests/gl/libnull-gl.so
	$(LINK) -L$(@D) -lnull-gl -Wl,-rpath,'$$ORIGIN'

# The Android layer on this system's libc, where sanitizers can watch it. No device can load this.
$(BUILD)/libgputap-layer-android.so: $(call objects,$(GL_ANDROID_SOURCES))
	$(LINK_GUEST)
