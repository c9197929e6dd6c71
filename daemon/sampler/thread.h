/* A thread that reads some sources on the ticks of one timer, into a ring of its own. */
#ifndef DAEMON_SAMPLER_THREAD_H
#define DAEMON_SAMPLER_THREAD_H

#include "base/array.h"
#include "daemon/sampler/record.h"

struct sampler_thread;

typedef void (*record_handler)(void *data, const struct sampler_record *record);

/*
 * `sources` holds struct sampled_source *, whose read periods are multiples of `period_ns`.
 * Returns NULL and sets errno if there can be no thread or timer.
 */
struct sampler_thread *sampler_thread_create(const struct array *sources, int64_t period_ns,
					     int64_t buffer_ns);

/* Whether it still does what sampler_thread_create would make of these now. */
bool sampler_thread_matches(const struct sampler_thread *thread, const struct array *sources,
			    int64_t period_ns, int64_t buffer_ns);

/* These two do not wait. The first asks for a reading at once, and leaves the ticks as they are. */
void sampler_thread_read_now(struct sampler_thread *thread);
void sampler_thread_retire(struct sampler_thread *thread, bool reads_once_more);
bool sampler_thread_has_ended(const struct sampler_thread *thread);

/* Whether it was asked to read or to end, that is not drained yet, and it is not known to hang. */
bool sampler_thread_is_awaited(const struct sampler_thread *thread);

/* Only once it has ended. */
void sampler_thread_destroy(struct sampler_thread *thread);

/* For one that was retired and does not end. */
void sampler_thread_abandon(struct sampler_thread *thread);

void sampler_thread_drain(struct sampler_thread *thread, record_handler handler, void *data);

#endif
