#include "daemon/sampler/sampled_source.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define FIRST_BACKOFF_NS (50 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (5 * NS_PER_S)

static void *duplicate(const void *data, size_t size)
{
	void *copy = xcalloc(size, 1);
	return size ? memcpy(copy, data, size) : copy;
}

void source_request_finish(struct source_request *request)
{
	free((void *)request->inputs);
	free((void *)request->tags);
	*request = (struct source_request){ 0 };
}

void sampled_source_close(struct sampled_source *sampled)
{
	if (sampled->is_open && sampled->source->ops->close)
		sampled->source->ops->close(sampled->source);
	sampled->is_open = false;
}

void sampled_source_init(struct sampled_source *sampled, struct source *source,
			 struct sampled_device *device, struct gate *gate)
{
	*sampled = (struct sampled_source){ .source = source, .device = device, .gate = gate };
}

void sampled_source_finish(struct sampled_source *sampled)
{
	sampled_source_close(sampled);
	source_request_finish(&sampled->opened);
	array_finish(&sampled->subscriptions);
}

void sampled_source_fail(struct sampled_source *sampled, int error)
{
	sampled->error = -error;
	sampled->failure = sampled->source->failure;
	sampled_source_close(sampled);
	sampled->backoff_ns =
		MIN(MAX(2 * sampled->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	sampled->retry_at_ns = clock_now_ns() + sampled->backoff_ns;
}

static void copy_request(struct sampled_source *sampled, const struct source_request *request)
{
	source_request_finish(&sampled->opened);
	sampled->opened = *request;
	sampled->opened.inputs =
		duplicate(request->inputs, request->count * sizeof(*request->inputs));
	sampled->opened.tags = duplicate(request->tags, request->count * sizeof(*request->tags));
	sampled->is_queued = source_timer_ns(sampled->source, request->period_ns) != 0;
	sampled->queued_due_ns = 0;
	sampled->work_total = READING_MISSING;
	sampled->source->failure = NULL;
}

static void open_source(struct sampled_source *sampled)
{
	const struct source_ops *ops = sampled->source->ops;
	int error = ops->open ? ops->open(sampled->source, &sampled->opened) : 0;
	if (error < 0)
		sampled_source_fail(sampled, error);
	sampled->is_open = error >= 0;
}

void sampled_source_open(struct sampled_source *sampled, const struct source_request *request)
{
	copy_request(sampled, request);
	open_source(sampled);
	sampled->restarts = true;
	sampled->has_new_origins = false;
}

bool sampled_source_serves(const struct sampled_source *sampled,
			   const struct source_request *request)
{
	const struct source_request *opened = &sampled->opened;
	if (opened->period_ns != request->period_ns &&
	    (sampled->source->is_fixed_while_open || sampled->is_queued ||
	     source_timer_ns(sampled->source, request->period_ns)))
		return false;
	return opened->count == request->count &&
	       memcmp(opened->inputs, request->inputs, opened->count * sizeof(*opened->inputs)) ==
		       0;
}

static bool can_rejoin(const struct source *source)
{
	return !source->is_fixed_while_open && !source->reports_changes;
}

bool sampled_source_must_rejoin(const struct sampled_source *sampled)
{
	const struct source *source = sampled->source;
	return source->ops->open && !source->ops->update && can_rejoin(source);
}

void sampled_source_change(struct sampled_source *sampled, const struct source_request *request)
{
	struct source *source = sampled->source;
	if (!source->ops->open || source->ops->update) {
		copy_request(sampled, request);
		if (!source->ops->open || source->ops->update(source, &sampled->opened) == 0)
			return;
	}
	sampled_source_close(sampled);
	copy_request(sampled, request);
	open_source(sampled);
	sampled->has_new_origins = can_rejoin(source);
	sampled->restarts |= !can_rejoin(source);
}
