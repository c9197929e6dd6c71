/* A verb of the gputap command. main.c lists them, and parses options before and after the verb. */
#ifndef CLI_VERB_H
#define CLI_VERB_H

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"
#include "base/problem.h"

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN, /* these two are for verbs that judge */
	FORMAT_JUNIT,
	FORMAT_PROMETHEUS, /* for verbs that are live */
};

struct verb_option {
	const char *name;       /* "duration"; NULL ends a list */
	char letter;            /* or 0 */
	const char *value_name; /* "D", or NULL for a flag; in brackets if it may be left out */
	const char *help;
};

struct call {
	const struct verb *verb;
	const struct target *target; /* where its requests go; see cli/target.h */
	enum output_format format;
	char **operands; /* ends with NULL */
	size_t operand_count;
	struct array options; /* struct given_option */
};

struct given_option {
	const char *name;
	const char *value; /* "" for a flag */
};

struct verb {
	const char *name;
	const char *operands; /* for the usage line: "FILE..." */
	size_t min_operands;
	size_t max_operands;
	bool takes_command;  /* its operands, which must follow `--` */
	bool judges;         /* it takes rules, and has formats for their outcomes */
	bool is_live;        /* it prints current values */
	const char *purpose; /* one line */
	const char *details; /* optional, for --help; whole lines */
	const struct verb_option *options[6]; /* lists, so that verbs can share some */
	int (*run)(const struct call *call);  /* returns the exit status */
};

extern const struct verb_option format_options[];

/* The last value given for an option, "" for a flag, or NULL. */
const char *call_option(const struct call *call, const char *name);

/* Prints the mistake and where help is. Returns EXIT_USAGE. */
int call_mistake(const struct call *call, const char *format, ...) PRINTF_LIKE(2);

/* Prints the problem that ends a verb. Returns EXIT_USAGE for a mistake, or else EXIT_FAILURE. */
int call_fail(const struct call *call, const struct problem *problem);

/* What follows a path's last slash. */
const char *path_name(const char *path);

extern const struct verb list_verb;
extern const struct verb doctor_verb;
extern const struct verb record_verb;
extern const struct verb start_verb;
extern const struct verb stop_verb;
extern const struct verb status_verb;
extern const struct verb watch_verb;
extern const struct verb trigger_verb;
extern const struct verb mark_verb;
extern const struct verb pull_verb;
extern const struct verb top_verb;
extern const struct verb summary_verb;
extern const struct verb report_verb;
extern const struct verb compare_verb;
extern const struct verb selftest_verb;

/* Prints the summary of a trace that was just recorded. Returns the exit status. */
int print_recorded_summary(const char *path, enum output_format format);

#endif
