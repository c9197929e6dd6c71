#include "tests/vulkan/fake_driver.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/vulkan/fake_host.h"

/* The functions have Vulkan's parameters, and need few of them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define FAKE(name) VKAPI_ATTR VKAPI_CALL fake_##name

#define MAX_QUERIES 2048
#define MAX_CALLS 4096
#define MAX_CALL_BUFFERS 128

struct fake_driver fake_driver;

/* Non-dispatchable handles are numbers on 32-bit systems, so they are made of pointers this way. */
#define HANDLE(type, pointer) ((type)(uintptr_t)(pointer))
#define OBJECT(handle) ((void *)(uintptr_t)(handle))

struct fake_queries {
	uint64_t values[MAX_QUERIES];
	enum {
		UNDEFINED,
		RESET,
		WRITTEN
	} states[MAX_QUERIES];
};

struct fake_command {
	struct fake_command *next;
	enum {
		WORK,
		RESET_QUERIES,
		STAMP,
		BEGIN_QUERY,
		END_QUERY,
		COPY,
		COPY_ALL,
		EXECUTE
	} kind;
	void *source;
	uint64_t *target;
	uint32_t first, count;
	size_t stride;
};

struct VkCommandBuffer_T {
	void *loader_table;
	VkCommandBuffer next_in_pool;
	uint32_t family;
	struct fake_command *first, **end;
};

struct fake_pool {
	uint32_t family;
	VkCommandBuffer buffers;
};

static struct VkQueue_T {
	void *loader_table;
	struct fake_call {
		VkCommandBuffer buffers[MAX_CALL_BUFFERS];
		size_t count;
		atomic_bool *fence;
	} calls[MAX_CALLS];
	size_t submitted, done;
	int64_t now_ns;
	uint64_t invocations;
} queues[FAKE_FAMILY_COUNT];

static void *instance_object = &instance_object, *device_object = &device_object;
static bool has_host_reset, has_calibration;

VkPhysicalDevice fake_physical_device(void)
{
	return (VkPhysicalDevice)&instance_object;
}

static VkResult FAKE(CreateInstance)(const void *info, const void *allocator, VkInstance *instance)
{
	*instance = (VkInstance)&instance_object;
	return VK_SUCCESS;
}

static void FAKE(GetPhysicalDeviceProperties)(void *physical, VkPhysicalDeviceProperties *all)
{
	*all = (VkPhysicalDeviceProperties){ .apiVersion = VK_API_VERSION_1_3,
					     .deviceName = "Fake",
					     .limits.timestampPeriod = fake_driver.tick_ns };
}

static void FAKE(GetPhysicalDeviceFeatures)(void *physical, VkPhysicalDeviceFeatures *features)
{
	*features = (VkPhysicalDeviceFeatures){ .pipelineStatisticsQuery = VK_TRUE };
}

static void FAKE(GetPhysicalDeviceMemoryProperties)(void *physical,
						    VkPhysicalDeviceMemoryProperties *memory)
{
	memory->memoryTypeCount = 2;
	memory->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
	memory->memoryTypes[1].propertyFlags =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

static void FAKE(GetPhysicalDeviceQueueFamilyProperties)(void *physical, uint32_t *count,
							 VkQueueFamilyProperties *families)
{
	*count = FAKE_FAMILY_COUNT;
	for (uint32_t i = 0; i < FAKE_FAMILY_COUNT; i++)
		families[i] = (VkQueueFamilyProperties){
			.queueFlags = 7U >> i << i,
			.queueCount = 1,
			.timestampValidBits = fake_driver.stamp_bits[i],
		};
}

static VkResult FAKE(GetPhysicalDeviceCalibrateableTimeDomainsEXT)(void *physical, uint32_t *count,
								   VkTimeDomainEXT *domains)
{
	*count = 1;
	*domains = VK_TIME_DOMAIN_DEVICE_EXT;
	return VK_SUCCESS;
}

static VkResult FAKE(EnumerateDeviceExtensionProperties)(void *physical, const char *layer,
							 uint32_t *count,
							 VkExtensionProperties *extensions)
{
	static const VkExtensionProperties offered[] = { { "VK_EXT_host_query_reset", 1 },
							 { "VK_EXT_calibrated_timestamps", 1 } };
	*count = 1 + (uint32_t)fake_driver.can_calibrate;
	if (extensions)
		memcpy(extensions, offered, *count * sizeof(*offered));
	return VK_SUCCESS;
}

static VkResult FAKE(CreateDevice)(void *physical, const VkDeviceCreateInfo *info,
				   const void *allocator, VkDevice *device)
{
	if (fake_driver.refuses_extensions && info->enabledExtensionCount)
		return VK_ERROR_EXTENSION_NOT_PRESENT;
	has_calibration = false;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		has_calibration |= strstr(info->ppEnabledExtensionNames[i], "calibrated") != NULL;
	const VkPhysicalDeviceHostQueryResetFeatures *reset = vulkan_find_in_chain(
		info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
	const VkPhysicalDeviceVulkan12Features *all = vulkan_find_in_chain(
		info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
	const VkPhysicalDeviceFeatures2 *chained =
		vulkan_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
	assert(!(reset && all) && !(chained && info->pEnabledFeatures));
	has_host_reset = (reset && reset->hostQueryReset) || (all && all->hostQueryReset);
	const VkPhysicalDeviceFeatures *features =
		chained ? &chained->features : info->pEnabledFeatures;
	fake_driver.has_statistics = features && features->pipelineStatisticsQuery;

	for (size_t i = 0; i < FAKE_FAMILY_COUNT; i++) {
		queues[i].loader_table = device_object;
		queues[i].submitted = queues[i].done = 0;
	}
	*device = (VkDevice)&device_object;
	return VK_SUCCESS;
}

static void FAKE(GetDeviceQueue)(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
	*queue = &queues[family];
}

static VkResult create_object(size_t size, void *handle)
{
	if (fake_allocation_fails())
		return VK_ERROR_OUT_OF_DEVICE_MEMORY;
	fake_driver.live_objects++;
	*(VkFence *)handle = HANDLE(VkFence, fake_allocate(size));
	return VK_SUCCESS;
}

static void FAKE(destroy)(VkDevice device, VkFence handle, const void *allocator)
{
	fake_driver.live_objects--;
	free(OBJECT(handle));
}

/* This makes swapchains too. */
static VkResult FAKE(CreateFence)(VkDevice device, const void *info, const void *allocator,
				  VkFence *fence)
{
	return create_object(sizeof(atomic_bool), fence);
}

static VkResult FAKE(CreateQueryPool)(VkDevice device, const VkQueryPoolCreateInfo *info,
				      const void *allocator, VkQueryPool *pool)
{
	assert(info->queryType == VK_QUERY_TYPE_TIMESTAMP || fake_driver.has_statistics);
	return create_object(sizeof(struct fake_queries), pool);
}

static VkResult FAKE(CreateBuffer)(VkDevice device, const VkBufferCreateInfo *info,
				   const void *allocator, VkBuffer *buffer)
{
	return create_object(info->size, buffer);
}

static void FAKE(GetBufferMemoryRequirements)(VkDevice device, VkBuffer buffer,
					      VkMemoryRequirements *needs)
{
	*needs = (VkMemoryRequirements){ .size = sizeof(void *), .memoryTypeBits = 3 };
}

/* Memory is only a pointer to its buffer, which holds the values itself. */
static VkResult FAKE(AllocateMemory)(VkDevice device, const VkMemoryAllocateInfo *info,
				     const void *allocator, VkDeviceMemory *memory)
{
	assert(info->memoryTypeIndex == 1);
	return create_object(sizeof(void *), memory);
}

static VkResult FAKE(BindBufferMemory)(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
				       VkDeviceSize offset)
{
	*(void **)OBJECT(memory) = OBJECT(buffer);
	return VK_SUCCESS;
}

static VkResult FAKE(MapMemory)(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
				VkDeviceSize size, VkFlags flags, void **values)
{
	*values = *(void **)OBJECT(memory);
	return fake_allocation_fails() ? VK_ERROR_MEMORY_MAP_FAILED : VK_SUCCESS;
}

static VkResult FAKE(CreateCommandPool)(VkDevice device, const VkCommandPoolCreateInfo *info,
					const void *allocator, VkCommandPool *pool)
{
	VkResult result = create_object(sizeof(struct fake_pool), pool);
	if (result == VK_SUCCESS)
		((struct fake_pool *)OBJECT(*pool))->family = info->queueFamilyIndex;
	return result;
}

static VkResult FAKE(BeginCommandBuffer)(VkCommandBuffer buffer, const void *info)
{
	for (struct fake_command *next; buffer->first; buffer->first = next) {
		next = buffer->first->next;
		free(buffer->first);
	}
	buffer->end = &buffer->first;
	return VK_SUCCESS;
}

static void FAKE(DestroyCommandPool)(VkDevice device, VkCommandPool handle, const void *allocator)
{
	struct fake_pool *pool = OBJECT(handle);
	for (VkCommandBuffer next; pool->buffers; pool->buffers = next) {
		next = pool->buffers->next_in_pool;
		fake_BeginCommandBuffer(pool->buffers, NULL);
		free(pool->buffers);
	}
	fake_destroy(device, HANDLE(VkFence, pool), NULL);
}

static VkResult FAKE(AllocateCommandBuffers)(VkDevice device,
					     const VkCommandBufferAllocateInfo *info,
					     VkCommandBuffer *buffer)
{
	if (fake_allocation_fails())
		return VK_ERROR_OUT_OF_DEVICE_MEMORY;
	struct fake_pool *pool = OBJECT(info->commandPool);
	*buffer = fake_allocate(sizeof(struct VkCommandBuffer_T));
	**buffer =
		(struct VkCommandBuffer_T){ device_object, pool->buffers, .family = pool->family };
	pool->buffers = *buffer;
	return VK_SUCCESS;
}

static void add(VkCommandBuffer buffer, struct fake_command command)
{
	struct fake_command *added = *buffer->end = fake_allocate(sizeof(command));
	*added = command;
	buffer->end = &added->next;
}

static void FAKE(CmdDispatch)(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z)
{
	add(buffer, (struct fake_command){ .kind = WORK, .count = x });
}

static void FAKE(CmdExecuteCommands)(VkCommandBuffer buffer, uint32_t count,
				     const VkCommandBuffer *inner)
{
	for (uint32_t i = 0; i < count; i++)
		add(buffer, (struct fake_command){ .kind = EXECUTE, .source = inner[i] });
}

static void FAKE(CmdResetQueryPool)(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
				    uint32_t count)
{
	assert(buffer->family != FAKE_TRANSFER);
	add(buffer, (struct fake_command){ NULL, RESET_QUERIES, OBJECT(pool), .first = first,
					   .count = count });
}

static void FAKE(CmdWriteTimestamp)(VkCommandBuffer buffer, VkPipelineStageFlagBits stage,
				    VkQueryPool pool, uint32_t query)
{
	assert(fake_driver.stamp_bits[buffer->family]);
	add(buffer, (struct fake_command){ NULL, STAMP, OBJECT(pool), .first = query });
}

static void FAKE(CmdBeginQuery)(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query,
				VkFlags flags)
{
	add(buffer, (struct fake_command){ NULL, BEGIN_QUERY, OBJECT(pool), .first = query });
}

static void FAKE(CmdEndQuery)(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query)
{
	add(buffer, (struct fake_command){ NULL, END_QUERY, OBJECT(pool), .first = query });
}

static void FAKE(CmdCopyQueryPoolResults)(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
					  uint32_t count, VkBuffer target, VkDeviceSize offset,
					  VkDeviceSize stride, VkFlags flags)
{
	add(buffer, (struct fake_command){ NULL, COPY, OBJECT(pool),
					   (uint64_t *)OBJECT(target) + offset / 8, first, count,
					   stride / 8 });
}

static void FAKE(CmdCopyBuffer)(VkCommandBuffer buffer, VkBuffer source, VkBuffer target,
				uint32_t count, const VkBufferCopy *region)
{
	add(buffer, (struct fake_command){ NULL, COPY_ALL, OBJECT(source),
					   (uint64_t *)OBJECT(target) + region->dstOffset / 8,
					   .stride = region->size });
}

static void reset_queries(struct fake_queries *queries, uint32_t first, uint32_t count)
{
	for (uint32_t i = first; i < first + count; i++)
		queries->states[i] = RESET;
}

static void FAKE(ResetQueryPoolEXT)(VkDevice device, VkQueryPool pool, uint32_t first,
				    uint32_t count)
{
	assert(has_host_reset);
	reset_queries(OBJECT(pool), first, count);
}

static uint64_t ticks_at(int64_t ns)
{
	return fake_driver.ticks_at_epoch +
	       (uint64_t)((double)(ns - fake_driver.epoch_ns) / fake_driver.tick_ns);
}

static VkResult FAKE(GetCalibratedTimestampsEXT)(VkDevice device, uint32_t count, const void *infos,
						 uint64_t *ticks, uint64_t *deviation)
{
	assert(has_calibration);
	*ticks = ticks_at(clock_now_ns());
	return VK_SUCCESS;
}

static void write_query(const struct fake_command *command, uint64_t value)
{
	struct fake_queries *queries = command->source;
	assert(queries->states[command->first] == RESET);
	queries->states[command->first] = WRITTEN;
	queries->values[command->first] = value;
}

static void copy_queries(const struct fake_command *command)
{
	const struct fake_queries *queries = command->source;
	for (uint32_t i = 0; i < command->count; i++) {
		assert(queries->states[command->first + i] == WRITTEN);
		command->target[i * command->stride] = queries->values[command->first + i];
	}
}

static void run_buffer(VkQueue queue, VkCommandBuffer buffer)
{
	uint32_t bits = fake_driver.stamp_bits[queue - queues];
	assert(&queues[buffer->family] == queue);
	for (const struct fake_command *each = buffer->first; each; each = each->next) {
		switch (each->kind) {
		case WORK:
			queue->now_ns += each->count * NS_PER_US;
			queue->invocations += each->count;
			break;
		case RESET_QUERIES:
			reset_queries(each->source, each->first, each->count);
			break;
		case STAMP:
			write_query(each, ticks_at(queue->now_ns) & UINT64_MAX >> (64 - bits));
			break;
		case BEGIN_QUERY:
			queue->invocations = 0;
			break;
		case END_QUERY:
			write_query(each, queue->invocations);
			break;
		case COPY:
			copy_queries(each);
			break;
		case COPY_ALL:
			memcpy(each->target, each->source, each->stride);
			break;
		case EXECUTE:
			run_buffer(queue, each->source);
			break;
		}
	}
}

void fake_run(enum fake_family family, int64_t begin_ns)
{
	VkQueue queue = &queues[family];
	queue->now_ns = begin_ns;
	do {
		assert(queue->done < queue->submitted);
		const struct fake_call *call = &queue->calls[queue->done++ % MAX_CALLS];
		for (size_t i = 0; i < call->count; i++)
			run_buffer(queue, call->buffers[i]);
		while (clock_now_ns() < queue->now_ns)
			continue;
		if (call->fence)
			*call->fence = true;
	} while (queue->done < queue->submitted && !queue->calls[queue->done % MAX_CALLS].count);
}

static VkResult FAKE(QueueSubmit)(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
				  VkFence fence)
{
	if (fake_driver.is_lost || fake_driver.submit_result)
		return fake_driver.is_lost ? VK_ERROR_DEVICE_LOST : fake_driver.submit_result;
	struct fake_call *call = &queue->calls[queue->submitted++ % MAX_CALLS];
	call->count = 0;
	call->fence = OBJECT(fence);
	assert(!call->fence || !*call->fence);
	for (uint32_t i = 0; i < count; i++) {
		fake_driver.last_chain = infos[i].pNext;
		fake_driver.submitted_buffers += (int)infos[i].commandBufferCount;
		for (uint32_t j = 0; j < infos[i].commandBufferCount; j++)
			call->buffers[call->count++] = infos[i].pCommandBuffers[j];
	}
	if (fake_driver.runs_at_once)
		fake_run((enum fake_family)(queue - queues), clock_now_ns());
	return VK_SUCCESS;
}

static VkResult FAKE(GetFenceStatus)(VkDevice device, VkFence fence)
{
	if (fake_driver.is_lost)
		return VK_ERROR_DEVICE_LOST;
	return *(atomic_bool *)OBJECT(fence) ? VK_SUCCESS : VK_NOT_READY;
}

static VkResult FAKE(WaitForFences)(VkDevice device, uint32_t count, const VkFence *fence,
				    VkBool32 all, uint64_t timeout_ns)
{
	VkResult status = fake_GetFenceStatus(device, *fence);
	assert(status != VK_NOT_READY || timeout_ns < NS_PER_S);
	return status == VK_NOT_READY ? VK_TIMEOUT : status;
}

static VkResult FAKE(ResetFences)(VkDevice device, uint32_t count, const VkFence *fence)
{
	*(atomic_bool *)OBJECT(*fence) = false;
	return VK_SUCCESS;
}

static VkResult FAKE(GetQueryPoolResults)(VkDevice device, VkQueryPool pool, uint32_t first,
					  uint32_t count, size_t size, void *values,
					  VkDeviceSize stride, VkFlags flags)
{
	assert(!(flags & VK_QUERY_RESULT_WAIT_BIT));
	if (fake_driver.withholds_results)
		return VK_NOT_READY;
	copy_queries(&(struct fake_command){ NULL, COPY, OBJECT(pool), values, first, count, 1 });
	return VK_SUCCESS;
}

static VkResult FAKE(succeed)(void)
{
	return fake_driver.is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

#define ENTRY_AS(name, function) \
	{ \
		"vk" #name, (PFN_vkVoidFunction)fake_##function \
	}
#define ENTRY(name) ENTRY_AS(name, name)

static const struct {
	const char *name;
	PFN_vkVoidFunction function;
} functions[] = {
	ENTRY(AllocateCommandBuffers),
	ENTRY(AllocateMemory),
	ENTRY(BeginCommandBuffer),
	ENTRY(BindBufferMemory),
	ENTRY(CmdBeginQuery),
	ENTRY(CmdCopyBuffer),
	ENTRY(CmdCopyQueryPoolResults),
	ENTRY(CmdDispatch),
	ENTRY(CmdEndQuery),
	ENTRY(CmdExecuteCommands),
	ENTRY(CmdResetQueryPool),
	ENTRY(CmdWriteTimestamp),
	ENTRY(CreateBuffer),
	ENTRY(CreateCommandPool),
	ENTRY(CreateDevice),
	ENTRY(CreateFence),
	ENTRY(CreateInstance),
	ENTRY(CreateQueryPool),
	ENTRY(DestroyCommandPool),
	ENTRY(EnumerateDeviceExtensionProperties),
	ENTRY(GetBufferMemoryRequirements),
	ENTRY(GetCalibratedTimestampsEXT),
	ENTRY(GetDeviceQueue),
	ENTRY(GetFenceStatus),
	ENTRY(GetPhysicalDeviceCalibrateableTimeDomainsEXT),
	ENTRY(GetPhysicalDeviceFeatures),
	ENTRY(GetPhysicalDeviceMemoryProperties),
	ENTRY(GetPhysicalDeviceProperties),
	ENTRY(GetPhysicalDeviceQueueFamilyProperties),
	ENTRY(GetQueryPoolResults),
	ENTRY(MapMemory),
	ENTRY(QueueSubmit),
	ENTRY(ResetFences),
	ENTRY(ResetQueryPoolEXT),
	ENTRY(WaitForFences),
	ENTRY_AS(CreateSwapchainKHR, CreateFence),
	ENTRY_AS(DestroyBuffer, destroy),
	ENTRY_AS(DestroyFence, destroy),
	ENTRY_AS(DestroyQueryPool, destroy),
	ENTRY_AS(DestroySwapchainKHR, destroy),
	ENTRY_AS(FreeMemory, destroy),
};

/* Every other function exists, and does nothing. */
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL fake_device_function(VkDevice device, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		if (strcmp(functions[i].name, name) == 0)
			return functions[i].function;
	}
	return (PFN_vkVoidFunction)fake_succeed;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL fake_instance_function(VkInstance instance,
								const char *name)
{
	return fake_device_function(NULL, name);
}
