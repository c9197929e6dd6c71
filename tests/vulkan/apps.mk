# What the tests of the Vulkan layer need.

VULKAN_SHADERS := $(patsubst %,$(BUILD)/generated/tests/vulkan/%.h,triangle.vert work.frag work.comp)

test-programs: $(BUILD)/tests/vulkan/app

$(BUILD)/tests/vulkan/app: $(call objects,tests/vulkan/app.c tests/vulkan/scene.c)
	$(LINK) -lvulkan

$(call objects,tests/vulkan/scene.c) tidy/tests/vulkan/scene.c: $(VULKAN_SHADERS)

$(BUILD)/generated/tests/vulkan/%.h: tests/vulkan/% tests/vulkan/work.glsl
	@mkdir -p $(@D)
	glslangValidator --quiet -V --vn $(subst .,_,$*) -o $@ $<

# The layer itself, on a fake driver and a fake channel, with allocations that can be made to fail.
$(BUILD)/tests/unit/test_vulkan_layer: $(call objects,tests/vulkan/fake_driver.c \
	tests/vulkan/fake_host.c $(filter-out %/channel.c,$(VULKAN_SOURCES)))
$(BUILD)/tests/unit/test_vulkan_layer: private LDLIBS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
