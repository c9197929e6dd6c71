#include "probes/formula.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define STACK_DEPTH 32

enum op {
	OP_PUSH,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MIN,
	OP_MAX,
};

enum operand {
	OPERAND_NUMBER,
	OPERAND_INPUT,
	OPERAND_SECONDS,
	OPERAND_POPPED,
};

/* Steps are in postfix order. Each pushes its operand, or applies it to the top of the stack. */
struct step {
	enum operand operand;
	enum op op;
	union {
		unsigned input;
		double number;
	};
};

struct parser {
	const char *at;
	struct formula *formula;
	formula_lookup lookup;
	const void *scope;
	int error;
};

static void parse_sum(struct parser *parser);

static void add_step(struct formula *formula, struct step step)
{
	array_append(&formula->steps, &step, sizeof(step));
	if (step.operand != OPERAND_INPUT)
		return;
	array_for_each(unsigned, input, &formula->inputs) {
		if (*input == step.input)
			return;
	}
	array_append(&formula->inputs, &step.input, sizeof(step.input));
}

/* A push that would be popped at once is left out, which halves most formulas. */
static void emit(struct parser *parser, enum op op)
{
	struct step *steps = parser->formula->steps.data;
	size_t count = array_count(&parser->formula->steps, struct step);
	if (count > 0 && steps[count - 1].op == OP_PUSH)
		steps[count - 1].op = op;
	else
		add_step(parser->formula, (struct step){ OPERAND_POPPED, .op = op });
}

static bool take(struct parser *parser, char symbol)
{
	parser->at += strspn(parser->at, " ");
	if (*parser->at != symbol)
		return false;
	parser->at++;
	return true;
}

static void expect(struct parser *parser, char symbol)
{
	if (!take(parser, symbol))
		parser->error = -EINVAL;
}

static void parse_arguments(struct parser *parser, enum op op)
{
	expect(parser, '(');
	parse_sum(parser);
	while (take(parser, ',')) {
		parse_sum(parser);
		emit(parser, op);
	}
	expect(parser, ')');
}

static void insert(struct parser *parser, const struct formula *named)
{
	if (named) {
		array_for_each(const struct step, step, &named->steps)
			add_step(parser->formula, *step);
	} else if (!parser->error) {
		parser->error = -ENOENT;
	}
}

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static void parse_name(struct parser *parser)
{
	const char *start = parser->at;
	while (is_in_name(*parser->at))
		parser->at++;
	char name[64];
	format_into(name, sizeof(name), "%.*s", (int)(parser->at - start), start);

	if (name[0] == '\0') {
		parser->error = -EINVAL;
	} else if (strcmp(name, "min") == 0) {
		parse_arguments(parser, OP_MIN);
	} else if (strcmp(name, "max") == 0) {
		parse_arguments(parser, OP_MAX);
	} else if (strcmp(name, "t") == 0) {
		add_step(parser->formula, (struct step){ .operand = OPERAND_SECONDS });
	} else {
		insert(parser, parser->lookup(parser->scope, name));
	}
}

static void parse_factor(struct parser *parser)
{
	if (take(parser, '(')) {
		parse_sum(parser);
		expect(parser, ')');
	} else if (isdigit((unsigned char)*parser->at)) {
		char *end;
		double number = strtod(parser->at, &end);
		add_step(parser->formula, (struct step){ OPERAND_NUMBER, .number = number });
		parser->at = end;
	} else {
		parse_name(parser);
	}
}

static void parse_product(struct parser *parser)
{
	parse_factor(parser);
	for (bool multiplies; (multiplies = take(parser, '*')) || take(parser, '/');) {
		parse_factor(parser);
		emit(parser, multiplies ? OP_MULTIPLY : OP_DIVIDE);
	}
}

static void parse_sum(struct parser *parser)
{
	parse_product(parser);
	for (bool adds; (adds = take(parser, '+')) || take(parser, '-');) {
		parse_product(parser);
		emit(parser, adds ? OP_ADD : OP_SUBTRACT);
	}
}

static bool fits_stack(const struct formula *formula)
{
	int depth = 0;
	array_for_each(const struct step, step, &formula->steps) {
		depth += (step->op == OP_PUSH) - (step->operand == OPERAND_POPPED);
		if (depth > STACK_DEPTH)
			return false;
	}
	return true;
}

int formula_init(struct formula *formula, const char *text, formula_lookup lookup,
		 const void *scope)
{
	*formula = (struct formula){ 0 };
	struct parser parser = { .at = text, .formula = formula, .lookup = lookup, .scope = scope };
	parse_sum(&parser);
	if (*parser.at != '\0' || !fits_stack(formula))
		parser.error = -EINVAL;
	if (parser.error)
		formula_finish(formula);
	return parser.error;
}

void formula_init_input(struct formula *formula, unsigned index)
{
	*formula = (struct formula){ 0 };
	add_step(formula, (struct step){ OPERAND_INPUT, .input = index });
}

void formula_init_number(struct formula *formula, double number)
{
	*formula = (struct formula){ 0 };
	add_step(formula, (struct step){ OPERAND_NUMBER, .number = number });
}

void formula_finish(struct formula *formula)
{
	array_finish(&formula->inputs);
	array_finish(&formula->steps);
}

bool formula_mentions(const char *text, const char *name)
{
	for (const char *at = text; (at = strstr(at, name)); at++) {
		if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
			return true;
	}
	return false;
}

static double smaller(double left, double right)
{
	return left < right || isnan(left) ? left : right;
}

static double larger(double left, double right)
{
	return left > right || isnan(left) ? left : right;
}

bool formula_uses_time(const struct formula *formula)
{
	array_for_each(const struct step, step, &formula->steps) {
		if (step->operand == OPERAND_SECONDS)
			return true;
	}
	return false;
}

double formula_evaluate(const struct formula *formula, const double *inputs, double seconds)
{
	double below[STACK_DEPTH], top = NAN;
	size_t depth = 0;
	const struct step *steps = formula->steps.data;
	size_t count = array_count(&formula->steps, struct step);
	for (const struct step *step = steps; step < steps + count; step++) {
		double operand = step->operand == OPERAND_INPUT     ? inputs[step->input]
				 : step->operand == OPERAND_NUMBER  ? step->number
				 : step->operand == OPERAND_SECONDS ? seconds
								    : top;
		if (step->operand == OPERAND_POPPED)
			top = depth > 0 ? below[--depth] : NAN;
		if (step->op == OP_PUSH) {
			below[depth++] = top;
			top = operand;
		} else if (step->op == OP_MULTIPLY) {
			top *= operand;
		} else if (step->op == OP_DIVIDE) {
			top = operand == 0 ? NAN : top / operand;
		} else if (step->op == OP_ADD) {
			top += operand;
		} else if (step->op == OP_SUBTRACT) {
			top -= operand;
		} else {
			top = step->op == OP_MIN ? smaller(top, operand) : larger(top, operand);
		}
	}
	return top;
}
