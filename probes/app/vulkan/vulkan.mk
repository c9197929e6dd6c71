# The Vulkan layer. It links no Vulkan. A manifest names its library by a relative path, so that a
# build or an installed tree can be moved.

VULKAN_SOURCES = $(TRANSPORT_SOURCES) $(filter-out %/linux.c %/android.c, \
	$(wildcard probes/app/vulkan/*.c probes/app/vulkan/*/*.c))

VULKAN_LAYER := $(BUILD)/libgputap-vulkan.so
VULKAN_MANIFEST := vulkan/implicit_layer.d/gputap.json

all: $(VULKAN_LAYER) $(BUILD)/$(VULKAN_MANIFEST)

$(VULKAN_LAYER): $(call objects,$(VULKAN_SOURCES) probes/app/vulkan/linux.c \
		probes/app/transport/transport_socket.c) $(BASE)
	$(LINK_GUEST)

$(call android_layer,libVkLayer_gputap.so,$(VULKAN_SOURCES) probes/app/vulkan/android.c \
	probes/app/transport/transport_file.c)

$(BUILD)/$(VULKAN_MANIFEST): probes/app/vulkan/manifest.json.in
	@mkdir -p $(@D)
	sed 's|@LIBRARY@|../../$(notdir $(VULKAN_LAYER))|' $< >$@
