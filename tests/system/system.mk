SYSTEM_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/system/programs/*.c))

system-test: $(SYSTEM_PROGRAMS) $(BUILD)/gputap-recorder

$(SYSTEM_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	$(LINK) -ldl

$(BUILD)/tests/system/programs/android_app: $(call objects,tests/gl/null_gl.c \
	tests/vulkan/fake_driver.c)

system-test: $(BUILD)/tests/system/libc.so

$(BUILD)/tests/system/libc.so: $(call objects,tests/system/bionic_shim.c)
	$(LINK) -shared -Wl,-soname,libc.so
