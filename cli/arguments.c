#include "cli/arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/version.h"

#define MAX_OPTIONS 64
#define FIRST_LONG_CODE 256

static const struct verb_option help_options[] = {
	{ "help", 'h', NULL, "show this help" },
	{ "version", 0, NULL, "show the version" },
	{ 0 },
};

struct option_set {
	const struct verb_option *options[MAX_OPTIONS];
	size_t count;
};

static void add_list(struct option_set *set, const struct verb_option *list)
{
	for (; list && list->name; list++) {
		size_t i = 0;
		while (i < set->count && strcmp(set->options[i]->name, list->name) != 0)
			i++;
		if (i == set->count && i < MAX_OPTIONS)
			set->options[set->count++] = list;
	}
}

static void add_verb(struct option_set *set, const struct verb *verb)
{
	for (size_t i = 0; i < ARRAY_LEN(verb->options); i++)
		add_list(set, verb->options[i]);
	add_list(set, help_options);
}

static int argument_kind(const struct verb_option *option)
{
	if (!option->value_name)
		return no_argument;
	return option->value_name[0] == '[' ? optional_argument : required_argument;
}

static int print_overview(const struct verb *const *verbs, FILE *out)
{
	fputs("Usage: gputap VERB [OPTION...]\n\n"
	      "Records GPU counters into Perfetto traces, and explains the traces.\n\n",
	      out);
	for (; *verbs; verbs++)
		fprintf(out, "  %-10s%s\n", (*verbs)->name, (*verbs)->purpose);
	fputs("\n`gputap VERB --help` says more.\n", out);
	return out == stdout ? EXIT_SUCCESS : EXIT_USAGE;
}

static int print_verb_help(const struct verb *verb)
{
	struct option_set set = { 0 };
	add_verb(&set, verb);
	printf("Usage: gputap %s [OPTION...]%s%s\n\n%s.\n\n", verb->name, verb->operands ? " " : "",
	       verb->operands ? verb->operands : "", verb->purpose);
	for (size_t i = 0; i < set.count; i++) {
		const struct verb_option *option = set.options[i];
		char letter[] = { '-', option->letter, ',', '\0' }, usage[64];
		format_into(usage, sizeof(usage), "%s%s%s", option->name,
			    argument_kind(option) == required_argument ? " " : "",
			    option->value_name ? option->value_name : "");
		printf("  %3s --%-20s %s\n", option->letter ? letter : "", usage, option->help);
	}
	if (verb->details)
		printf("\n%s", verb->details);
	return EXIT_SUCCESS;
}

/* Replaces call->options. Unless `permutes`, it stops at the first operand. */
static bool read_options(struct call *call, const struct option_set *set, bool permutes, int argc,
			 char **argv)
{
	struct option long_options[MAX_OPTIONS + 1] = { 0 };
	char letters[2 * MAX_OPTIONS + 3];
	size_t length = (size_t)sprintf(letters, "%s:", permutes ? "" : "+");
	for (size_t i = 0; i < set->count; i++) {
		const struct verb_option *option = set->options[i];
		long_options[i] = (struct option){ option->name, argument_kind(option), NULL,
						   FIRST_LONG_CODE + (int)i };
		if (option->letter)
			length += (size_t)sprintf(letters + length, "%c%s", option->letter,
						  option->value_name ? ":" : "");
	}

	call->options.size = 0;
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		size_t i = 0;
		while (i < set->count && code != long_options[i].val &&
		       code != set->options[i]->letter)
			i++;
		if (i == set->count) {
			char letter[] = { '-', (char)optopt, '\0' };
			call_mistake(call, code == ':' ? "%s needs a value" : "unknown option %s",
				     optopt > 0 && optopt < FIRST_LONG_CODE ? letter
									    : argv[optind - 1]);
			return false;
		}
		struct given_option given = { set->options[i]->name, optarg ? optarg : "" };
		array_append(&call->options, &given, sizeof(given));
	}
	return true;
}

static bool has_format(const struct verb *verb, enum output_format format)
{
	return format == FORMAT_PROMETHEUS ? verb->is_live : format <= FORMAT_CSV || verb->judges;
}

static int read_format(struct call *call)
{
	static const char *const names[] = { "text",     "json",  "csv",
					     "markdown", "junit", "prometheus" };
	const char *name = call_option(call, "format");
	for (enum output_format format = 0; name && format < ARRAY_LEN(names); format++) {
		if (has_format(call->verb, format) && strcasecmp(name, names[format]) == 0) {
			call->format = format;
			return ARGUMENTS_RUN;
		}
	}
	const char *rest = call->verb->judges    ? ", csv, markdown or junit"
			   : call->verb->is_live ? ", csv or prometheus"
						 : " or csv";
	return name ? call_mistake(call, "--format is text, json%s, not \"%s\"", rest, name)
		    : ARGUMENTS_RUN;
}

static int print_version(void)
{
	puts("gputap " GPUTAP_VERSION);
	return EXIT_SUCCESS;
}

/* `--adb SERIAL` leaves a stray word, since the value is optional. */
static int refuse_word(const struct call *call, const char *what, const char *word)
{
	const char *serial = call_option(call, "adb");
	return call_mistake(call, "%s \"%s\"%s%s", what, word,
			    call->verb && call->verb->takes_command ? "; a command goes after --"
								    : "",
			    serial && !serial[0] ? "; a serial goes in --adb=SERIAL" : "");
}

static size_t count_words_after_dashes(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") == 0)
			return (size_t)(argc - i - 1);
	}
	return 0;
}

static int parse_verb(struct call *call, int argc, char **argv)
{
	const struct verb *verb = call->verb;
	struct option_set set = { 0 };
	add_verb(&set, verb);
	size_t command_length = count_words_after_dashes(argc, argv);
	if (!read_options(call, &set, true, argc, argv))
		return EXIT_USAGE;
	if (call_option(call, "help"))
		return print_verb_help(verb);
	if (call_option(call, "version"))
		return print_version();

	call->operands = argv + optind + 1;
	call->operand_count = (size_t)(argc - optind - 1);
	if (call->operand_count < verb->min_operands)
		return call_mistake(call, "%s needs %s", verb->name, verb->operands);
	if (call->operand_count > verb->max_operands)
		return refuse_word(call, "unexpected argument", call->operands[verb->max_operands]);
	/* Without the dashes, we would take the command's options for ours. */
	if (verb->takes_command && call->operand_count > command_length)
		return refuse_word(call, "unexpected argument", call->operands[0]);
	return read_format(call);
}

int arguments_parse(struct call *call, const struct verb *const *verbs, int argc, char **argv)
{
	/* Options may come first, so finding the verb takes knowing which ones have a value. */
	struct option_set all = { 0 };
	for (size_t i = 0; verbs[i]; i++)
		add_verb(&all, verbs[i]);
	if (!read_options(call, &all, false, argc, argv))
		return EXIT_USAGE;

	if (optind == argc && call_option(call, "version"))
		return print_version();
	bool wants_help = optind < argc && strcmp(argv[optind], "help") == 0;
	const char *name = argv[optind + wants_help];
	if (!name)
		return print_overview(verbs, argc > 1 ? stdout : stderr);
	for (size_t i = 0; verbs[i]; i++) {
		if (strcmp(verbs[i]->name, name) == 0)
			call->verb = verbs[i];
	}
	if (!call->verb)
		return refuse_word(call, "unknown verb", name);
	return wants_help ? print_verb_help(call->verb) : parse_verb(call, argc, argv);
}
