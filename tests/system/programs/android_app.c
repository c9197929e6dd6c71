/*
 * android_app FRAMES GLES-LAYER VULKAN-LIBRARY VULKAN-LAYER: loads layers as Android's loaders do,
 * and draws through each on a fake driver. An empty path leaves that API out, and with 0 frames it
 * draws until it is killed. A Vulkan frame is one submission with one dispatch of 3 ms.
 */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include "base/clock.h"
#include "tests/vulkan/fake_driver.h"
#include "tests/vulkan/fake_host.h"

#define PAUSE_US 10000
#define DISPATCH_US 3000

#define GL(name) ((__typeof__(name) *)offer(#name, (void *)(name)))
#define VK(name) ((PFN_vk##name)find_on_device(device, "vk" #name))

static void *(*offer)(const char *name, void *next);

static PFN_vkGetDeviceProcAddr find_on_device;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static VkSwapchainKHR swapchain;

bool fake_allocation_fails(void)
{
	return false;
}

void *fake_allocate(size_t size)
{
	return calloc(1, size);
}

static void *need(void *loaded)
{
	if (!loaded)
		errx(1, "%s", dlerror());
	return loaded;
}

static void *look_below(void *layer_id, const char *name)
{
	(void)layer_id;
	return (void *)eglGetProcAddress(name);
}

static void start_gles(const char *path)
{
	void *layer = need(dlopen(path, RTLD_NOW));
	void (*initialize)(void *, void *) = need(dlsym(layer, "AndroidGLESLayer_Initialize"));
	offer = need(dlsym(layer, "AndroidGLESLayer_GetProcAddress"));
	initialize(layer, look_below);
	GL(eglMakeCurrent)(layer, NULL, NULL, layer);
}

/* The loader opens a library once to ask what it holds, and again to use it. */
static void *find_vulkan_layer(const char *path, const char *name)
{
	void *library = need(dlopen(path, RTLD_NOW));
	PFN_vkEnumerateInstanceLayerProperties list =
		need(dlsym(library, "vkEnumerateInstanceLayerProperties"));
	PFN_vkEnumerateDeviceLayerProperties list_for_device =
		need(dlsym(library, "vkEnumerateDeviceLayerProperties"));
	need(dlsym(library, "vkEnumerateInstanceExtensionProperties"));
	VkLayerProperties layer, device_layer;
	if (list(&(uint32_t){ 1 }, &layer) || strcmp(layer.layerName, name) != 0 ||
	    list_for_device(NULL, &(uint32_t){ 1 }, &device_layer) ||
	    strcmp(device_layer.layerName, name) != 0)
		errx(1, "layer not present");
	dlclose(library);
	return need(dlopen(path, RTLD_NOW));
}

static void create_device(PFN_vkGetInstanceProcAddr find)
{
	VkLayerInstanceLink below = { .pfnNextGetInstanceProcAddr = fake_instance_function };
	VkLayerInstanceCreateInfo link = { VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
					   .u.pLayerInfo = &below };
	VkApplicationInfo app = { .apiVersion = VK_API_VERSION_1_3 };
	VkInstance instance;
	if (((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(
		    &(VkInstanceCreateInfo){ .pNext = &link, .pApplicationInfo = &app }, NULL,
		    &instance))
		errx(1, "no instance");

	VkLayerDeviceLink device_below = { NULL, fake_instance_function, fake_device_function };
	VkLayerDeviceCreateInfo device_link = { VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
						.u.pLayerInfo = &device_below };
	VkDeviceCreateInfo info = { .pNext = &device_link,
				    .queueCreateInfoCount = 1,
				    .pQueueCreateInfos =
					    &(VkDeviceQueueCreateInfo){ .queueCount = 1 } };
	if (((PFN_vkCreateDevice)find(instance, "vkCreateDevice"))(fake_physical_device(), &info,
								   NULL, &device))
		errx(1, "no device");
}

/* The commands are recorded only once, so passes must have been asked for by now. */
static void start_vulkan(const char *path, const char *name)
{
	fake_driver = (struct fake_driver){ .tick_ns = 1,
					    .stamp_bits = { 64, 64, 64 },
					    .can_calibrate = true,
					    .epoch_ns = clock_now_ns(),
					    .runs_at_once = true };
	void *library = find_vulkan_layer(path, name);
	find_on_device = need(dlsym(library, "vkGetDeviceProcAddr"));
	create_device(need(dlsym(library, "vkGetInstanceProcAddr")));

	VK(GetDeviceQueue)(device, FAKE_GRAPHICS, 0, &queue);
	VK(CreateSwapchainKHR)(device, &(VkSwapchainCreateInfoKHR){ 0 }, NULL, &swapchain);
	VkCommandBufferAllocateInfo info = { .commandBufferCount = 1 };
	VK(CreateCommandPool)(device, &(VkCommandPoolCreateInfo){ 0 }, NULL, &info.commandPool);
	VK(AllocateCommandBuffers)(device, &info, &commands);
	VK(BeginCommandBuffer)(commands, &(VkCommandBufferBeginInfo){ 0 });
	VK(CmdDispatch)(commands, DISPATCH_US, 1, 1);
}

static void draw_with_vulkan(void)
{
	VkSubmitInfo work = { .commandBufferCount = 1, .pCommandBuffers = &commands };
	VkPresentInfoKHR present = { .swapchainCount = 1, .pSwapchains = &swapchain };
	VK(QueueSubmit)(queue, 1, &work, VK_NULL_HANDLE);
	VK(QueuePresentKHR)(queue, &present);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "wrong number of arguments");
	if (argv[2][0])
		start_gles(argv[2]);
	if (argv[3][0])
		start_vulkan(argv[3], argv[4]);

	long frames = strtol(argv[1], NULL, 10);
	for (long i = 0; !frames || i < frames; i++) {
		if (offer) {
			GL(glDrawArrays)(GL_TRIANGLES, 0, 3);
			GL(eglSwapBuffers)(argv, NULL);
		}
		if (device)
			draw_with_vulkan();
		usleep(PAUSE_US);
	}
	return 0;
}
