#include "probes/app/vulkan/resources.h"

#include <string.h>

#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

static bool find_memory_type(const struct vulkan_device *device, uint32_t allowed,
			     VkMemoryPropertyFlags wanted, uint32_t *type)
{
	for (*type = 0; *type < device->memory.memoryTypeCount; ++*type) {
		VkMemoryPropertyFlags flags = device->memory.memoryTypes[*type].propertyFlags;
		if ((allowed >> *type & 1) && (flags & wanted) == wanted)
			return true;
	}
	return false;
}

static VkDeviceMemory allocate_memory(const struct vulkan_device *device, VkBuffer buffer)
{
	VkMemoryRequirements needs;
	device->next.GetBufferMemoryRequirements(device->handle, buffer, &needs);
	VkMemoryAllocateInfo info = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
				      .allocationSize = needs.size };
	uint32_t *type = &info.memoryTypeIndex;
	VkDeviceMemory memory;
	if ((find_memory_type(device, needs.memoryTypeBits,
			      HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, type) ||
	     find_memory_type(device, needs.memoryTypeBits, HOST_MEMORY, type)) &&
	    device->next.AllocateMemory(device->handle, &info, NULL, &memory) == VK_SUCCESS)
		return memory;
	return VK_NULL_HANDLE;
}

bool results_reserve(struct vulkan_results *results, const struct vulkan_device *device,
		     size_t count)
{
	if (count <= results->count)
		return true;
	results_finish(results, device);

	const struct vulkan_device_functions *next = &device->next;
	VkBufferCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = count * sizeof(uint64_t),
		.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	VkBuffer buffer;
	if (next->CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
		return false;
	VkDeviceMemory memory = allocate_memory(device, buffer);
	*results = (struct vulkan_results){ .buffer = buffer, .memory = memory, .count = count };
	void *values;
	if (!memory || next->BindBufferMemory(device->handle, buffer, memory, 0) != VK_SUCCESS ||
	    next->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &values) != VK_SUCCESS) {
		results_finish(results, device);
		return false;
	}
	results->values = values;
	return true;
}

void results_finish(struct vulkan_results *results, const struct vulkan_device *device)
{
	if (results->buffer)
		device->next.DestroyBuffer(device->handle, results->buffer, NULL);
	if (results->memory)
		device->next.FreeMemory(device->handle, results->memory, NULL);
	*results = (struct vulkan_results){ 0 };
}

void results_copy_queries(const struct vulkan_results *results, const struct vulkan_device *device,
			  VkCommandBuffer commands, size_t at, VkQueryPool pool, uint32_t first,
			  uint32_t count, size_t width)
{
	device->next.CmdCopyQueryPoolResults(commands, pool, first, count, results->buffer,
					     at * sizeof(uint64_t), width * sizeof(uint64_t),
					     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

VkQueryPool create_query_pool(const struct vulkan_device *device, uint32_t count,
			      VkQueryPipelineStatisticFlags statistics)
{
	VkQueryPoolCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
		.queryType =
			statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP,
		.queryCount = count,
		.pipelineStatistics = statistics,
	};
	VkQueryPool pool;
	VkResult result = device->next.CreateQueryPool(device->handle, &info, NULL, &pool);
	return result == VK_SUCCESS ? pool : VK_NULL_HANDLE;
}

VkCommandBuffer allocate_command_buffer(const struct vulkan_device *device, VkCommandPool pool)
{
	VkCommandBufferAllocateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandPool = pool,
		.commandBufferCount = 1,
	};
	VkCommandBuffer commands;
	if (device->next.AllocateCommandBuffers(device->handle, &info, &commands) != VK_SUCCESS)
		return NULL;
	/* Lower layers find their state by the loader's table, which it sets only for the app. */
	memcpy(commands, device->handle, sizeof(void *));
	return commands;
}

bool begin_command_buffer(const struct vulkan_device *device, VkCommandBuffer commands)
{
	VkCommandBufferBeginInfo info = { .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO };
	return device->next.BeginCommandBuffer(commands, &info) == VK_SUCCESS;
}

void record_full_barrier(const struct vulkan_device *device, VkCommandBuffer commands)
{
	device->next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
					VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 0,
					NULL);
}

void record_copy_barrier(const struct vulkan_device *device, VkCommandBuffer commands)
{
	VkMemoryBarrier barrier = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT |
				 VK_ACCESS_HOST_READ_BIT,
	};
	device->next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
					VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT,
					0, 1, &barrier, 0, NULL, 0, NULL);
}
