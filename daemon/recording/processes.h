/* The processes that a recording has met: the apps that draw, and those of its command. */
#ifndef DAEMON_RECORDING_PROCESSES_H
#define DAEMON_RECORDING_PROCESSES_H

#include "daemon/recording/consumer.h"

struct recording_app {
	int32_t pid;
	char name[PROCESS_NAME_MAX + 1];
	bool is_commands;
};

/* All zeros but `consumer` is empty. */
struct recording_processes {
	struct consumer *consumer;
	struct array apps;         /* struct recording_app */
	struct array refused_pids; /* int32_t */
	char refusal[256];         /* why the latest of those was refused */

	uint64_t command_id; /* 0 without a command */
	int32_t client_pid;  /* the command's processes descend from it; 0 if it is not known */
	char program[PROCESS_NAME_MAX + 1];
	struct array command_pids; /* int32_t */
};

void processes_finish(struct recording_processes *processes);

/* These four tell the consumer of the command, as CATEGORY_COMMAND describes. */
void processes_begin_command(struct recording_processes *processes, const char *program,
			     uint64_t id, int32_t client_pid);
void processes_note_row(struct recording_processes *processes, int32_t pid);
void processes_note_frame(struct recording_processes *processes, const struct frame *frame);
void processes_end_command(struct recording_processes *processes, int64_t time_ns,
			   struct event_note outcome);

/* Tells the consumer once for each app, however often it is refused. */
void processes_note_refusal(struct recording_processes *processes, int32_t pid, const char *name,
			    const char *reason);
void processes_forget_app(struct recording_processes *processes, int32_t pid);
struct recording_app *processes_find_app(const struct recording_processes *processes, int32_t pid);

#endif
