/* A thread that reads some sampled sources on the ticks of one timer, into a ring of its own. */
#ifndef DAEMON_SAMPLER_THREAD_H
#define DAEMON_SAMPLER_THREAD_H

#include "base/array.h"
#include "daemon/sampler/record.h"

struct sampler_thread;

typedef void (*record_handler)(void *data, const struct sampler_record *record);

/*
 * `sampled sources` holds struct sampled_source *, whose periods are multiples of `period_ns`.
 * Returns NULL and sets errno if there can be no thread or timer.
 */
struct sampler_thread *sampler_thread_create(const struct array *sources, int64_t period_ns,
					     int64_t buffer_ns);

/* Asks the thread to end, without waiting for it. */
void sampler_thread_retire(struct sampler_thread *thread, bool reads_once_more);
bool sampler_thread_has_ended(const struct sampler_thread *thread);

/* Whether it was asked to end, has yet to, and is not known to hang. */
bool sampler_thread_is_ending(const struct sampler_thread *thread);

/* Only once it has ended. */
void sampler_thread_destroy(struct sampler_thread *thread);

void sampler_thread_drain(struct sampler_thread *thread, record_handler handler, void *data);

#endif
