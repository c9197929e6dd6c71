/* Android's apps: which package a uid, a process or a layer belongs to. Texts are store_text's. */
#ifndef METRICS_READER_PACKAGES_H
#define METRICS_READER_PACKAGES_H

#include "metrics/reader/reader.h"

struct package_reader *packages_create(void);
void packages_destroy(struct package_reader *packages);

/* Returns false if the packet had to be left out. */
bool packages_read_list(struct reader *reader, const struct decoded_packet *packet);

/* `uid` is 0 if unknown. */
void packages_note_process(struct reader *reader, const char *name, int32_t pid, uint32_t uid,
			   int64_t time_ns);

/* The package in a layer's name, or NULL. */
const char *packages_of_layer(struct reader *reader, const char *layer);

/* The rest are for when the whole file is read. These may return NULL. */

/* A process that is no app's goes by its own name. */
const char *packages_of_pid(const struct reader *reader, int32_t pid);
const char *packages_of_uid(const struct reader *reader, uint32_t uid);

/* The package's process at that time, or else its first, or else its uid's stand-in, or else 0. */
int32_t packages_pid_at(const struct reader *reader, const char *package, int64_t time_ns);

/* Some builds put one at the start of a layer's name. */
const char *packages_skip_hash_code(const char *layer);

#endif
