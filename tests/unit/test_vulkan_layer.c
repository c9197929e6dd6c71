/* The Vulkan layer between a pretended loader and a fake driver. */
#include <pthread.h>
#include <stdlib.h>
#include <vulkan/vk_layer.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/app/vulkan/layer.h"
#include "probes/app/vulkan/queue.h"
#include "tests/support/unit.h"
#include "tests/vulkan/fake_driver.h"
#include "tests/vulkan/fake_host.h"

#define FIND(name) ((PFN_vk##name)vulkan_layer_device_function(device, "vk" #name))
#define FIND_ON_INSTANCE(name) ((PFN_vk##name)vulkan_layer_instance_function(instance, "vk" #name))

#define US NS_PER_US
#define assert_near(value, expected, margin) assert_in_range(llabs((value) - (expected)), 0, margin)

static VkInstance instance;
static VkDevice device;
static VkQueue queues[FAKE_FAMILY_COUNT];
static VkCommandPool pools[FAKE_FAMILY_COUNT];
static VkSwapchainKHR swapchain;
static const char *engine;

static VkResult create_instance(void)
{
	VkLayerInstanceLink next = { .pfnNextGetInstanceProcAddr = fake_instance_function };
	VkLayerInstanceCreateInfo link = { VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
					   .u.pLayerInfo = &next };
	VkApplicationInfo app = { .pEngineName = engine, .apiVersion = VK_API_VERSION_1_3 };
	return FIND_ON_INSTANCE(CreateInstance)(
		&(VkInstanceCreateInfo){ .pNext = &link, .pApplicationInfo = &app }, NULL,
		&instance);
}

static VkResult create_device(const void *chain)
{
	VkLayerDeviceLink next = { NULL, fake_instance_function, fake_device_function };
	VkLayerDeviceCreateInfo link = { VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, chain,
					 .u.pLayerInfo = &next };
	VkDeviceQueueCreateInfo families[FAKE_FAMILY_COUNT];
	for (uint32_t i = 0; i < FAKE_FAMILY_COUNT; i++)
		families[i] = (VkDeviceQueueCreateInfo){ .queueFamilyIndex = i, .queueCount = 1 };
	VkDeviceCreateInfo info = { .pNext = &link,
				    .queueCreateInfoCount = FAKE_FAMILY_COUNT,
				    .pQueueCreateInfos = families };
	return FIND_ON_INSTANCE(CreateDevice)(fake_physical_device(), &info, NULL, &device);
}

static VkSwapchainKHR open_window(uintptr_t surface)
{
	VkSwapchainKHR made;
	VkSwapchainCreateInfoKHR info = { .surface = (VkSurfaceKHR)surface };
	assert_int_equal(FIND(CreateSwapchainKHR)(device, &info, NULL, &made), VK_SUCCESS);
	return made;
}

static void make_objects(void)
{
	for (uint32_t i = 0; i < FAKE_FAMILY_COUNT; i++) {
		FIND(GetDeviceQueue)(device, i, 0, &queues[i]);
		VkCommandPoolCreateInfo info = { .queueFamilyIndex = i };
		assert_int_equal(FIND(CreateCommandPool)(device, &info, NULL, &pools[i]), 0);
	}
	swapchain = open_window(1);
}

static void start(const void *chain)
{
	assert_int_equal(create_instance(), VK_SUCCESS);
	assert_int_equal(create_device(chain), VK_SUCCESS);
	make_objects();
}

static void stop(void)
{
	if (swapchain) {
		FIND(DestroySwapchainKHR)(device, swapchain, NULL);
		for (size_t i = 0; i < FAKE_FAMILY_COUNT; i++)
			FIND(DestroyCommandPool)(device, pools[i], NULL);
	}
	if (device)
		FIND(DestroyDevice)(device, NULL);
	FIND_ON_INSTANCE(DestroyInstance)(instance, NULL);
	instance = NULL;
	device = NULL;
	swapchain = VK_NULL_HANDLE;
	assert_int_equal(fake_driver.live_objects, 0);
	assert_int_equal(fake_host.open_streams, 0);
}

static int set_up(void **state)
{
	(void)state;
	fake_driver = (struct fake_driver){ .tick_ns = 1,
					    .stamp_bits = { 64, 64, 64 },
					    .can_calibrate = true,
					    .epoch_ns = clock_now_ns() };
	fake_host.is_recording = true;
	fake_host.wants_passes = false;
	fake_host.record_count = 0;
	engine = NULL;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	stop();
	return 0;
}

static VkCommandBuffer allocate(enum fake_family family, VkCommandBufferLevel level)
{
	VkCommandBuffer buffer;
	VkCommandBufferAllocateInfo info = { .commandPool = pools[family],
					     .level = level,
					     .commandBufferCount = 1 };
	while (FIND(AllocateCommandBuffers)(device, &info, &buffer) != VK_SUCCESS)
		continue;
	FIND(BeginCommandBuffer)(buffer, &(VkCommandBufferBeginInfo){ 0 });
	return buffer;
}

static VkCommandBuffer work(enum fake_family family, uint32_t us)
{
	VkCommandBuffer buffer = allocate(family, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
	FIND(CmdDispatch)(buffer, us, 1, 1);
	return buffer;
}

static VkResult submit_buffers(enum fake_family family, const VkCommandBuffer *buffers,
			       uint32_t count)
{
	VkSubmitInfo info = { .commandBufferCount = count, .pCommandBuffers = buffers };
	return FIND(QueueSubmit)(queues[family], 1, &info, VK_NULL_HANDLE);
}

static VkResult submit(enum fake_family family, uint32_t us)
{
	return submit_buffers(family, (VkCommandBuffer[]){ work(family, us) }, 1);
}

static VkResult present_to(VkSwapchainKHR window)
{
	VkPresentInfoKHR info = { .swapchainCount = 1, .pSwapchains = &window };
	return FIND(QueuePresentKHR)(queues[FAKE_GRAPHICS], &info);
}

static void draw_frame(uint32_t us)
{
	assert_int_equal(submit(FAKE_GRAPHICS, us), VK_SUCCESS);
	fake_run(FAKE_GRAPHICS, clock_now_ns());
	present_to(swapchain);
}

static size_t count_of(enum frame_kind kind)
{
	size_t count = 0;
	for (size_t i = 0; i < fake_host.record_count; i++)
		count += fake_host.records[i].kind == kind;
	return count;
}

static const struct frame_record *nth(enum frame_kind kind, size_t index)
{
	assert_true(index < count_of(kind));
	const struct frame_record *record = fake_host.records;
	while (record->kind != kind || index-- > 0)
		record++;
	return record;
}

static void test_stamps_wrap_at_any_width_and_period(void **state)
{
	static const struct {
		uint32_t bits;
		float tick_ns;
	} clocks[] = { { 36, 83.333336F }, { 48, 52.083332F }, { 64, 0.5F }, { 63, 1000 } };
	for (size_t i = 0; i < 2 * ARRAY_LEN(clocks); i++) {
		set_up(state);
		fake_driver.can_calibrate = i % 2;
		fake_driver.stamp_bits[FAKE_GRAPHICS] = clocks[i / 2].bits;
		fake_driver.tick_ns = clocks[i / 2].tick_ns;
		start(NULL);
		submit(FAKE_GRAPHICS, 300);
		submit(FAKE_GRAPHICS, 200);
		/* The clock wraps 100 us into the first submission. */
		int64_t begin_ns = fake_driver.epoch_ns = clock_now_ns();
		fake_driver.ticks_at_epoch = 0 - (uint64_t)(100e3 / fake_driver.tick_ns);
		fake_run(FAKE_GRAPHICS, begin_ns);
		fake_run(FAKE_GRAPHICS, begin_ns + 1000 * US);
		present_to(swapchain);

		assert_near(nth(FRAME_KIND_SUBMISSION, 0)->gpu_ns, 300 * US, US);
		assert_near(nth(FRAME_KIND_FRAME, 0)->gpu_ns, 500 * US, 2 * US);
		const struct frame_record *second = nth(FRAME_KIND_SUBMISSION, 1);
		assert_true(second->gpu_begin_ns >= second->cpu_begin_ns);
		assert_true(second->gpu_begin_ns + 200 * US <= clock_now_ns() + US);
		assert_true(second->gpu_begin_ns - nth(FRAME_KIND_SUBMISSION, 0)->gpu_begin_ns >=
			    998 * US);
		stop();
	}
}

static void test_a_frame_takes_the_union_of_its_queues(void **state)
{
	(void)state;
	start(NULL);
	submit(FAKE_GRAPHICS, 4000);
	submit(FAKE_COMPUTE, 4000);
	submit(FAKE_TRANSFER, 1000);
	present_to(swapchain);
	int64_t begin_ns = clock_now_ns();
	fake_run(FAKE_TRANSFER, begin_ns + 8000 * US);
	fake_run(FAKE_COMPUTE, begin_ns + 2000 * US);
	FIND(QueueWaitIdle)(queues[FAKE_COMPUTE]);
	assert_int_equal(count_of(FRAME_KIND_FRAME), 0);
	fake_run(FAKE_GRAPHICS, begin_ns);
	FIND(DeviceWaitIdle)(device);
	int64_t slack_ns = clock_now_ns() - begin_ns - 9000 * US;

	/* A calibration is as exact as the call that made it was quick. */
	assert_near(nth(FRAME_KIND_FRAME, 0)->gpu_ns, 7000 * US, slack_ns);
	assert_int_equal(nth(FRAME_KIND_SUBMISSION, 0)->queue, FRAME_QUEUE(FAKE_COMPUTE, 0));
	assert_int_equal(nth(FRAME_KIND_SUBMISSION, 1)->gpu_ns, 1000 * US);
	assert_near(nth(FRAME_KIND_SUBMISSION, 2)->gpu_begin_ns, begin_ns, slack_ns);
}

static void test_each_batch_is_timed_and_the_apps_fence_still_signals(void **state)
{
	(void)state;
	start(NULL);
	VkCommandBuffer buffer = work(FAKE_GRAPHICS, 10);
	const VkBaseInStructure unknown = { .sType = (VkStructureType)1999999000 };
	VkSubmitInfo infos[40] = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(infos); i++)
		infos[i] = (VkSubmitInfo){ .pNext = &unknown,
					   .commandBufferCount = i % 2,
					   .pCommandBuffers = &buffer };
	VkFence fence;
	FIND(CreateFence)(device, NULL, NULL, &fence);
	assert_int_equal(FIND(QueueSubmit)(queues[0], ARRAY_LEN(infos), infos, fence), VK_SUCCESS);
	assert_ptr_equal(fake_driver.last_chain, &unknown);
	assert_int_equal(FIND(WaitForFences)(device, 1, &fence, VK_TRUE, 0), VK_TIMEOUT);
	fake_run(FAKE_GRAPHICS, clock_now_ns());
	assert_int_equal(FIND(WaitForFences)(device, 1, &fence, VK_TRUE, 0), VK_SUCCESS);
	FIND(DestroyFence)(device, fence, NULL);

	assert_int_equal(count_of(FRAME_KIND_SUBMISSION), 20);
	assert_int_equal(nth(FRAME_KIND_SUBMISSION, 19)->gpu_ns, 10 * US);
}

static void test_queues_without_timestamps(void **state)
{
	(void)state;
	fake_driver.stamp_bits[FAKE_COMPUTE] = fake_driver.stamp_bits[FAKE_TRANSFER] = 0;
	start(NULL);
	submit(FAKE_TRANSFER, 10);
	draw_frame(100);
	submit(FAKE_COMPUTE, 10);
	draw_frame(100);
	assert_int_equal(nth(FRAME_KIND_SUBMISSION, 0)->no_gpu, NO_GPU_QUEUE);
	assert_int_equal(nth(FRAME_KIND_FRAME, 0)->gpu_ns, 100 * US);
	assert_int_equal(nth(FRAME_KIND_FRAME, 1)->no_gpu, NO_GPU_QUEUE);
}

static void test_protected_and_grouped_work_is_left_alone(void **state)
{
	(void)state;
	start(NULL);
	const void *chains[] = {
		&(VkProtectedSubmitInfo){ VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, NULL, VK_TRUE },
		&(VkDeviceGroupSubmitInfo){ .sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO },
	};
	VkCommandBuffer buffer = work(FAKE_GRAPHICS, 10);
	for (size_t i = 0; i < ARRAY_LEN(chains); i++) {
		VkSubmitInfo info = { .pNext = chains[i],
				      .commandBufferCount = 1,
				      .pCommandBuffers = &buffer };
		FIND(QueueSubmit)(queues[FAKE_GRAPHICS], 1, &info, VK_NULL_HANDLE);
		present_to(swapchain);
		assert_int_equal(nth(FRAME_KIND_FRAME, i)->no_gpu, NO_GPU_UNTIMED_WORK);
	}
	assert_int_equal(fake_driver.submitted_buffers, 2);
}

static void test_a_lost_device(void **state)
{
	(void)state;
	start(NULL);
	draw_frame(100);
	submit(FAKE_GRAPHICS, 100);
	present_to(swapchain);
	fake_driver.is_lost = true;
	assert_int_equal(submit(FAKE_GRAPHICS, 100), VK_ERROR_DEVICE_LOST);
	assert_int_equal(present_to(swapchain), VK_ERROR_DEVICE_LOST);
	stop();

	assert_int_equal(count_of(FRAME_KIND_FRAME), 3);
	assert_int_equal(count_of(FRAME_KIND_SUBMISSION), 3);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(nth(FRAME_KIND_FRAME, i)->no_gpu, i ? NO_GPU_DEVICE_LOST : 0);
}

static void test_a_loss_with_nothing_in_flight_is_recorded(void **state)
{
	(void)state;
	start(NULL);
	draw_frame(100);
	fake_driver.is_lost = true;
	assert_int_equal(FIND(DeviceWaitIdle)(device), VK_ERROR_DEVICE_LOST);
	assert_int_equal(nth(FRAME_KIND_SUBMISSION, 1)->no_gpu, NO_GPU_DEVICE_LOST);
}

static void test_work_that_never_ends_holds_up_no_frame_for_good(void **state)
{
	(void)state;
	const size_t count = VULKAN_MAX_BATCHES + 100;
	start(NULL);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(submit(FAKE_GRAPHICS, 0), VK_SUCCESS);
		present_to(swapchain);
		assert_true(count_of(FRAME_KIND_FRAME) + VULKAN_MAX_PENDING_FRAMES > i + 1);
	}
	assert_int_equal(nth(FRAME_KIND_FRAME, 0)->no_gpu, NO_GPU_BUSY);
	assert_true(nth(FRAME_KIND_FRAME, 1)->interval_ns > 0);

	for (size_t i = 0; i < count; i++)
		fake_run(FAKE_GRAPHICS, clock_now_ns());
	draw_frame(100);
	assert_int_equal(nth(FRAME_KIND_FRAME, count)->gpu_ns, 100 * US);

	submit(FAKE_GRAPHICS, 0);
	present_to(swapchain);
	stop();
	assert_int_equal(nth(FRAME_KIND_FRAME, count + 1)->no_gpu, NO_GPU_ENDED);
	assert_int_equal(count_of(FRAME_KIND_SUBMISSION), count + 2);
}

static void test_bad_results_are_discarded(void **state)
{
	(void)state;
	start(NULL);
	fake_driver.withholds_results = true;
	draw_frame(100);
	fake_driver.withholds_results = false;
	fake_driver.tick_ns = 1e-7F;
	draw_frame(100);
	fake_driver.tick_ns = 1;
	fake_driver.ticks_at_epoch = 1000 * NS_PER_S; /* as after a suspend */
	draw_frame(100);

	assert_int_equal(nth(FRAME_KIND_FRAME, 0)->no_gpu, NO_GPU_FAILED);
	assert_int_equal(nth(FRAME_KIND_FRAME, 1)->no_gpu, NO_GPU_IMPOSSIBLE);
	assert_int_equal(nth(FRAME_KIND_FRAME, 2)->gpu_ns, 100 * US);
	assert_true(nth(FRAME_KIND_SUBMISSION, 2)->gpu_begin_ns < clock_now_ns());
}

static void test_a_refused_submission_is_the_apps_to_see(void **state)
{
	(void)state;
	start(NULL);
	fake_driver.submit_result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
	assert_int_equal(submit(FAKE_GRAPHICS, 500), VK_ERROR_OUT_OF_DEVICE_MEMORY);
	fake_driver.submit_result = VK_SUCCESS;
	draw_frame(100);
	assert_int_equal(count_of(FRAME_KIND_SUBMISSION), 1);
	assert_int_equal(nth(FRAME_KIND_FRAME, 0)->gpu_ns, 100 * US);
}

static void test_nothing_is_added_until_somebody_records(void **state)
{
	(void)state;
	fake_host.is_recording = false;
	start(NULL);
	int apps_objects = fake_driver.live_objects;
	draw_frame(10);
	assert_int_equal(fake_driver.submitted_buffers, 1);
	assert_int_equal(fake_driver.live_objects, apps_objects);
	assert_ptr_equal(FIND(CmdDispatch), fake_device_function(device, "vkCmdDispatch"));

	for (size_t recording = 0; recording < 2; recording++) {
		fake_host.is_recording = true;
		fake_host.record_count = 0;
		draw_frame(10); /* some of its work may have gone unseen */
		draw_frame(20);
		assert_int_equal(count_of(FRAME_KIND_SUBMISSION), 2);
		assert_int_equal(count_of(FRAME_KIND_FRAME), 1);
		assert_int_equal(nth(FRAME_KIND_FRAME, 0)->gpu_ns, 20 * US);

		submit(FAKE_GRAPHICS, 30);
		fake_host.is_recording = false;
		present_to(swapchain);
		fake_run(FAKE_GRAPHICS, clock_now_ns());
	}
}

static void test_each_window_has_a_stream_that_outlives_its_swapchains(void **state)
{
	(void)state;
	engine = "mesa zink";
	start(NULL);
	VkSwapchainKHR other = open_window(2);
	draw_frame(10);
	present_to(other);
	VkSwapchainKHR old = swapchain;
	swapchain = open_window(1);
	FIND(DestroySwapchainKHR)(device, old, NULL);
	draw_frame(10);
	FIND(DestroySwapchainKHR)(device, other, NULL);

	assert_int_equal(nth(FRAME_KIND_FRAME, 1)->stream, 1);
	assert_int_equal(nth(FRAME_KIND_FRAME, 1)->no_gpu, NO_GPU_WORK);
	const struct frame_record *last = nth(FRAME_KIND_FRAME, 2);
	assert_true(last->stream == 0 && last->number == 2 && last->interval_ns > 10 * US);
	assert_int_equal(last->origin, FRAME_ORIGIN_UNDER_GL);
}

static void test_features_are_added_only_where_the_chain_can_be_copied(void **state)
{
	static const VkPhysicalDeviceVulkan12Features features12 = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES
	};
	static const VkPhysicalDeviceFeatures2 features = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = (void *)&features12
	};
	static const VkBaseInStructure unknown = { (VkStructureType)1999999000,
						   (const void *)&features };
	const void *const chains[] = { &features, &unknown, NULL };
	for (size_t i = 0; i < ARRAY_LEN(chains); i++) {
		set_up(state);
		fake_host.wants_passes = fake_driver.runs_at_once = true;
		fake_driver.refuses_extensions = !chains[i];
		start(chains[i]);
		submit(FAKE_TRANSFER, 10);
		submit(FAKE_GRAPHICS, 10);
		stop();
		assert_int_equal(nth(FRAME_KIND_SUBMISSION, 0)->no_gpu, i ? NO_GPU_QUEUE : 0);
		const struct frame_record *dispatch = nth(FRAME_KIND_DISPATCH, 0);
		assert_int_equal(dispatch->gpu_ns, 10 * US);
		assert_int_equal(dispatch->work.statistics[FRAME_COMPUTE_INVOCATIONS], i ? -1 : 10);
	}
}

/* Runs 2 x (40 + 2) dispatches. The primary and the secondary buffer both run twice. */
static void submit_repeated_work(void)
{
	VkCommandBuffer inner = allocate(FAKE_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
	FIND(CmdDispatch)(inner, 50, 1, 1);
	VkCommandBuffer outer = allocate(FAKE_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
	for (uint32_t us = 1; us <= 40; us++)
		FIND(CmdDispatch)(outer, us, 1, 1);
	FIND(CmdExecuteCommands)(outer, 2, (VkCommandBuffer[]){ inner, inner });
	assert_int_equal(submit_buffers(FAKE_GRAPHICS, (VkCommandBuffer[]){ outer, outer }, 2), 0);
}

static void test_every_run_of_a_buffer_keeps_its_own_results(void **state)
{
	(void)state;
	fake_host.wants_passes = true;
	start(NULL);
	assert_ptr_equal(FIND(CmdDraw), fake_device_function(device, "vkCmdDraw"));
	submit_repeated_work();
	fake_run(FAKE_GRAPHICS, clock_now_ns());
	present_to(swapchain);

	assert_int_equal(count_of(FRAME_KIND_DISPATCH), 84);
	int64_t at_ns = nth(FRAME_KIND_SUBMISSION, 0)->gpu_begin_ns;
	for (size_t i = 0; i < 84; i++) {
		const struct frame_record *dispatch = nth(FRAME_KIND_DISPATCH, i);
		int64_t us = i % 42 < 40 ? (int64_t)i % 42 + 1 : 50;
		assert_int_equal(dispatch->gpu_begin_ns, at_ns);
		assert_int_equal(dispatch->gpu_ns, us * US);
		assert_int_equal(dispatch->work.statistics[FRAME_COMPUTE_INVOCATIONS], us);
		at_ns += us * US;
	}
}

/* Returns whether the allocation was reached. */
static bool run_with_failing_allocation(int number)
{
	fake_host.wants_passes = fake_driver.runs_at_once = true;
	fake_host.failing_allocation = number;
	VkResult result = create_instance();
	if (result == VK_SUCCESS)
		result = create_device(NULL);
	if (result != VK_SUCCESS) {
		assert_int_equal(result, VK_ERROR_OUT_OF_HOST_MEMORY);
		stop();
		return true;
	}
	int left = fake_host.failing_allocation;
	fake_host.failing_allocation = 0;
	make_objects();
	fake_host.failing_allocation = left;
	submit_repeated_work();
	present_to(swapchain);
	bool has_failed = fake_host.failing_allocation == 0;
	fake_host.failing_allocation = 0;
	stop();

	assert_int_equal(count_of(FRAME_KIND_FRAME), 1);
	for (size_t i = 0; i < count_of(FRAME_KIND_DISPATCH); i++) {
		const struct frame_record *dispatch = nth(FRAME_KIND_DISPATCH, i);
		assert_int_equal(dispatch->gpu_ns,
				 US * strtol(dispatch->work.name + sizeof("Dispatch"), NULL, 10));
	}
	return has_failed;
}

static void test_any_allocation_may_fail(void **state)
{
	int number = 0;
	do
		set_up(state);
	while (run_with_failing_allocation(++number));
	assert_true(number > 30);
}

static void *submit_and_wait(void *argument)
{
	enum fake_family family = (enum fake_family)((VkQueue *)argument - queues);
	for (size_t i = 0; i < 300; i++) {
		submit(family, 1);
		FIND(QueueWaitIdle)(queues[family]);
		if (family == FAKE_GRAPHICS)
			present_to(swapchain);
	}
	return NULL;
}

static void test_a_thread_for_each_queue(void **state)
{
	(void)state;
	fake_host.wants_passes = fake_driver.runs_at_once = true;
	start(NULL);
	pthread_t threads[FAKE_FAMILY_COUNT];
	for (size_t i = 0; i < FAKE_FAMILY_COUNT; i++)
		pthread_create(&threads[i], NULL, submit_and_wait, &queues[i]);
	for (size_t i = 0; i < FAKE_FAMILY_COUNT; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(count_of(FRAME_KIND_FRAME), 300);
	assert_int_equal(count_of(FRAME_KIND_SUBMISSION), 900);
	assert_int_equal(count_of(FRAME_KIND_DISPATCH), 600);
}

static void test_a_union_of_spans_matches_a_count_of_instants(void **state)
{
	(void)state;
	uint64_t seed = 1;
	for (size_t round = 0; round < 200; round++) {
		struct vulkan_spans spans = { 0 };
		bool is_covered[1100] = { 0 };
		int64_t covered = 0;
		for (size_t i = 0; i < 50; i++) {
			uint32_t begin = random_below(&seed, 1000);
			uint32_t end = begin + random_below(&seed, 40);
			spans_add(&spans, begin, end);
			for (uint32_t at = begin; at < end; at++) {
				covered += !is_covered[at];
				is_covered[at] = true;
			}
		}
		assert_int_equal(spans_total_ns(&spans), covered);
	}

	struct vulkan_spans many = { 0 };
	for (int64_t i = 0; i < 10000; i++)
		spans_add(&many, 10 * i, 10 * i + 3);
	assert_int_equal(spans_total_ns(&many), 30000);
	spans_add(&many, 0, 200000);
	assert_int_equal(spans_total_ns(&many), 200000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_stamps_wrap_at_any_width_and_period),
		TEST(test_a_frame_takes_the_union_of_its_queues),
		TEST(test_each_batch_is_timed_and_the_apps_fence_still_signals),
		TEST(test_queues_without_timestamps),
		TEST(test_protected_and_grouped_work_is_left_alone),
		TEST(test_a_lost_device),
		TEST(test_a_loss_with_nothing_in_flight_is_recorded),
		TEST(test_work_that_never_ends_holds_up_no_frame_for_good),
		TEST(test_bad_results_are_discarded),
		TEST(test_a_refused_submission_is_the_apps_to_see),
		TEST(test_nothing_is_added_until_somebody_records),
		TEST(test_each_window_has_a_stream_that_outlives_its_swapchains),
		TEST(test_features_are_added_only_where_the_chain_can_be_copied),
		TEST(test_every_run_of_a_buffer_keeps_its_own_results),
		TEST(test_any_allocation_may_fail),
		TEST(test_a_thread_for_each_queue),
		TEST(test_a_union_of_spans_matches_a_count_of_instants),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
