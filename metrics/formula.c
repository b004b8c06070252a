#include "metrics/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/suggest.h"

enum opcode {
	OP_NUMBER,
	OP_NAME,
	OP_OR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_NEGATE,
	OP_MIN,
	OP_MAX,
	OP_IF,
};

enum {
	LOOSEST = 1,
	TIGHTEST = 6,
	MAX_OPERANDS = 3,
	// While one operand is being computed, the earlier ones of its operation wait on the stack.
	STACK_SIZE = (MAX_OPERANDS - 1) * MAX_FORMULA_DEPTH + MAX_OPERANDS,
};

struct formula_step {
	enum opcode opcode;
	unsigned operand_count;
	double number;
	size_t name;
};

static const struct infix {
	const char *spelling;
	enum opcode opcode;
	int binding;
} infixes[] = {
	{ "or", OP_OR, 1 },	 { "and", OP_AND, 2 },	{ "<", OP_LESS, 3 },
	{ ">", OP_GREATER, 3 },	 { "+", OP_ADD, 4 },	{ "-", OP_SUBTRACT, 4 },
	{ "*", OP_MULTIPLY, 5 }, { "/", OP_DIVIDE, 5 },
};

static const struct function {
	const char *name;
	enum opcode opcode;
	unsigned operand_count;
} functions[] = {
	{ "min", OP_MIN, 2 },
	{ "max", OP_MAX, 2 },
	{ "if", OP_IF, 3 },
};

struct parser {
	const char *at;
	char *const *names;
	size_t name_count;
	unsigned depth;
	struct formula *formula;
};

size_t formula_name_length(const char *text)
{
	size_t length = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static void skip_blanks(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
}

// Consumes an operator or a whole word, if it comes next.
static bool accept_token(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	skip_blanks(parser);
	if (strncasecmp(parser->at, token, length) != 0 || formula_name_length(parser->at) > length)
		return false;
	parser->at += length;
	return true;
}

static struct error *expected(const struct parser *parser, const char *what)
{
	if (*parser->at)
		return error_usage("expected %s at '%.40s'", what, parser->at);
	return error_usage("expected %s at the end of the formula", what);
}

static void emit(struct parser *parser, struct formula_step step)
{
	vector_push(&parser->formula->steps, step);
}

// NOLINTBEGIN(misc-no-recursion): parse_expression bounds the depth.
static struct error *parse_expression(struct parser *parser, int binding);

static struct error *parse_call(struct parser *parser, const struct function *function)
{
	if (!accept_token(parser, "("))
		return expected(parser, "'('");
	for (unsigned left = function->operand_count; left--;) {
		TRY(parse_expression(parser, LOOSEST));
		if (!accept_token(parser, left ? "," : ")"))
			return error_advise(expected(parser, left ? "','" : "')'"),
					    "%s takes %u values", function->name,
					    function->operand_count);
	}
	emit(parser, (struct formula_step){ .opcode = function->opcode,
					    .operand_count = function->operand_count });
	return NULL;
}

static struct error *parse_name(struct parser *parser)
{
	AUTO(free) char *name = mem_copy(parser->at, formula_name_length(parser->at));
	struct suggestion nearest = { .typed = name };

	parser->at += strlen(name);
	for (size_t i = 0; i < parser->name_count; i++) {
		if (strcasecmp(name, parser->names[i]) == 0) {
			emit(parser, (struct formula_step){ .opcode = OP_NAME, .name = i });
			return NULL;
		}
	}
	for (size_t i = 0; i < parser->name_count; i++)
		suggestion_offer(&nearest, parser->names[i]);
	return suggestion_error(&nearest, "name", "define it on an earlier line");
}

static struct error *parse_number(struct parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);

	if (end == parser->at || !isfinite(number))
		return expected(parser, "a number below 1e308");
	parser->at = end;
	emit(parser, (struct formula_step){ .opcode = OP_NUMBER, .number = number });
	return NULL;
}

static struct error *parse_operand(struct parser *parser)
{
	if (accept_token(parser, "(")) {
		TRY(parse_expression(parser, LOOSEST));
		return accept_token(parser, ")") ? NULL : expected(parser, "')'");
	}
	if (accept_token(parser, "-")) {
		TRY(parse_expression(parser, TIGHTEST));
		emit(parser, (struct formula_step){ .opcode = OP_NEGATE, .operand_count = 1 });
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (accept_token(parser, functions[i].name))
			return parse_call(parser, &functions[i]);
	}
	if (formula_name_length(parser->at))
		return parse_name(parser);
	if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
		return parse_number(parser);
	return expected(parser, "a name, a number or '('");
}

static const struct infix *accept_infix(struct parser *parser, int binding)
{
	for (size_t i = 0; i < ARRAY_SIZE(infixes); i++) {
		if (infixes[i].binding >= binding && accept_token(parser, infixes[i].spelling))
			return &infixes[i];
	}
	return NULL;
}

// Stops at an operator that binds less tightly than `binding`.
static struct error *parse_expression(struct parser *parser, int binding)
{
	if (++parser->depth > MAX_FORMULA_DEPTH)
		return error_usage("the formula nests more than %d deep; name its parts with `let`",
				   MAX_FORMULA_DEPTH);
	TRY(parse_operand(parser));
	for (const struct infix *infix; (infix = accept_infix(parser, binding));) {
		TRY(parse_expression(parser, infix->binding + 1));
		emit(parser, (struct formula_step){ .opcode = infix->opcode, .operand_count = 2 });
	}
	parser->depth--;
	return NULL;
}
// NOLINTEND(misc-no-recursion)

struct error *formula_parse(const char *text, char *const *names, size_t name_count,
			    struct formula *out)
{
	struct parser parser = { text, names, name_count, 0, out };
	struct error *err = parse_expression(&parser, LOOSEST);

	if (!err && *parser.at)
		err = expected(&parser, "an operator");
	if (err)
		formula_deinit(out);
	return err;
}

void formula_deinit(struct formula *formula)
{
	vector_free(&formula->steps);
}

static double perform(const struct formula_step *step, const double *operands, const double *values)
{
	double a = operands[0], b = operands[1];

	// The branch that `if` does not take may be unknown.
	if (isnan(a) || (isnan(b) && step->opcode != OP_IF))
		return NAN;
	switch (step->opcode) {
	case OP_NUMBER:
		return step->number;
	case OP_NAME:
		return values[step->name];
	case OP_OR:
		return a != 0 || b != 0;
	case OP_AND:
		return a != 0 && b != 0;
	case OP_LESS:
		return a < b;
	case OP_GREATER:
		return a > b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b != 0 ? a / b : NAN;
	case OP_NEGATE:
		return 0 - a;
	case OP_MIN:
		return fmin(a, b);
	case OP_MAX:
		return fmax(a, b);
	case OP_IF:
		return a != 0 ? b : operands[2];
	}
	return NAN;
}

double formula_evaluate(const struct formula *formula, const double *values)
{
	double stack[STACK_SIZE];
	size_t height = 0;

	vector_each (step, &formula->steps) {
		double operands[MAX_OPERANDS] = { 0 };

		height -= step->operand_count;
		memcpy(operands, stack + height, step->operand_count * sizeof(*stack));
		double result = perform(step, operands, values);

		stack[height++] = isfinite(result) ? result : NAN;
	}
	return height ? stack[0] : NAN;
}

void formula_mark_names(const struct formula *formula, bool *is_used)
{
	vector_each (step, &formula->steps) {
		if (step->opcode == OP_NAME)
			is_used[step->name] = true;
	}
}
