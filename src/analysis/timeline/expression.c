#include "analysis/timeline/expression.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

enum { ECHO_BYTES = 120, NAME_LIST_BYTES = 560 };

typedef struct {
    const char *source, *at;
    const char *const *names;
    size_t name_count;
    unsigned depth;
    expression steps;
    failure *why;
} parser;

static const struct {
    const char *name;
    expression_operation operation;
} functions[] = {{"abs", STEP_ABS}, {"min", STEP_MIN}, {"max", STEP_MAX}};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static size_t word_length(const char *string)
{
    return is_digit(*string) ? 0 : strspn(string, WORD_BYTES);
}

const char *expression_spelled(arena *memory, const char *name)
{
    size_t size = 2 * strlen(name) + sizeof "''";
    text out = text_in(arena_allocate(memory, size, 1), size);
    const char *quote = *name && !name[word_length(name)] ? "" : "\"";
    text_add(&out, quote);
    for (; *name; name++) {
        text_add(&out, *name == '"' || *name == '\\' ? "\\" : "");
        text_add_bytes(&out, name, 1);
    }
    text_add(&out, quote);
    return out.bytes;
}

static bool refuse(const parser *in, const char *place, const char *cause)
{
    size_t column = 1;
    for (const char *byte = in->source; byte < place; byte++)
        column += (*byte & 0xc0) != 0x80;
    return fail(in->why, "in the metric '%.*s%s' at column %zu: %s", ECHO_BYTES, in->source,
                strlen(in->source) > ECHO_BYTES ? "..." : "", column, cause);
}

/* The same, and lists the names. */
static bool refuse_with_names(const parser *in, const char *place, const char *cause)
{
    char buffer[sizeof(failure)];
    arena memory = {0};
    text out = TEXT_IN(buffer);
    text_add(&out, cause);
    text_add(&out, "; the names here are ");
    size_t listed = 0;
    for (size_t start = out.length; listed < in->name_count; listed++) {
        if (out.length - start > NAME_LIST_BYTES)
            break;
        text_add(&out, listed ? ", " : "");
        text_add(&out, expression_spelled(&memory, in->names[listed]));
    }
    arena_free(&memory);
    text_add(&out, listed < in->name_count ? " and more" : "");
    return refuse(in, place, buffer);
}

static char peek(parser *in)
{
    in->at += strspn(in->at, " \t\r\n");
    return *in->at;
}

static bool emit(parser *in, expression_step step)
{
    array_push(&in->steps, step);
    return true;
}

static bool expect(parser *in, char wanted, const char *cause)
{
    if (peek(in) != wanted)
        return refuse_with_names(in, in->at, cause);
    in->at++;
    return true;
}

static bool parse_number(parser *in)
{
    const char *start = in->at;
    char *end;
    double number = strtod(start, &end);
    in->at = end;
    if (strspn(start, DIGITS ".eE+-") < (size_t)(end - start) || word_length(end) || *end == '.')
        return refuse(in, start, "this is not a number: write it as 1000, 0.5 or 1e6");
    if (!isfinite(number))
        return refuse(in, start, "this number is too large");
    return emit(in, (expression_step){STEP_NUMBER, .number = number});
}

/* Whether a longer name starts here, which only quotes would keep in one piece. */
static bool needs_quotes(const parser *in, const char *place)
{
    for (size_t i = 0; i < in->name_count; i++) {
        size_t length = strlen(in->names[i]);
        if (length > word_length(place) && word_length(place) &&
            strncmp(place, in->names[i], length) == 0)
            return true;
    }
    return false;
}

static bool emit_name(parser *in, const char *place, const char *name)
{
    for (uint32_t i = 0; i < in->name_count; i++)
        if (strcmp(in->names[i], name) == 0)
            return emit(in, (expression_step){STEP_NAME, .name = i});
    failure cause;
    if (needs_quotes(in, place))
        fail(&cause, "this name needs quotes");
    else
        fail(&cause, "this recording has no '%.80s'", name);
    return refuse_with_names(in, place, cause.text);
}

static bool parse_quoted(parser *in)
{
    const char *start = in->at++;
    char name[EXPRESSION_MAX_BYTES], *out = name;
    for (; *in->at && *in->at != *start; in->at++) {
        in->at += *in->at == '\\' && in->at[1];
        *out++ = *in->at;
    }
    *out = '\0';
    if (!*in->at)
        return refuse(in, start, "this quote is never closed");
    in->at++;
    return emit_name(in, start, name);
}

static bool parse_sum(parser *in);

/* One or two operands in parentheses. */
static bool parse_group(parser *in, bool has_two)
{
    if (++in->depth > EXPRESSION_MAX_DEPTH) {
        failure cause;
        fail(&cause, "parentheses can nest %d deep", EXPRESSION_MAX_DEPTH);
        return refuse(in, in->at, cause.text);
    }
    in->at++;
    bool whole = parse_sum(in) &&
                 (!has_two || (expect(in, ',', "expected an operator or ','") && parse_sum(in))) &&
                 expect(in, ')', "expected an operator or ')'");
    in->depth--;
    return whole;
}

static bool parse_word(parser *in)
{
    const char *start = in->at;
    char buffer[EXPRESSION_MAX_BYTES + 1];
    text word = TEXT_IN(buffer);
    text_add_bytes(&word, start, word_length(start));
    in->at += word.length;
    if (peek(in) != '(')
        return emit_name(in, start, buffer);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, buffer) == 0)
            return parse_group(in, functions[i].operation >= STEP_ADD) &&
                   emit(in, (expression_step){.operation = functions[i].operation});
    return refuse(in, start, "the only functions are abs, min and max");
}

static bool parse_operand(parser *in)
{
    char first = peek(in);
    if (first == '(')
        return parse_group(in, false);
    if (first == '"' || first == '\'')
        return parse_quoted(in);
    if (is_digit(first) || (first == '.' && is_digit(in->at[1])))
        return parse_number(in);
    if (word_length(in->at))
        return parse_word(in);
    return refuse_with_names(in, in->at, "expected a name, a number or '('");
}

static bool parse_factor(parser *in)
{
    bool negative = false;
    while (peek(in) == '-' || peek(in) == '+')
        negative ^= *in->at++ == '-';
    return parse_operand(in) &&
           (!negative || emit(in, (expression_step){.operation = STEP_NEGATE}));
}

/* Operands with either of two `signs` between them, which stand for `first` and the one after. */
static bool parse_chain(parser *in, bool (*parse_part)(parser *), const char *signs,
                        expression_operation first)
{
    bool whole = parse_part(in);
    while (whole && (peek(in) == signs[0] || peek(in) == signs[1])) {
        expression_step step = {.operation = first + (*in->at++ == signs[1])};
        whole = parse_part(in) && emit(in, step);
    }
    return whole;
}

static bool parse_product(parser *in)
{
    return parse_chain(in, parse_factor, "*/", STEP_MULTIPLY);
}

static bool parse_sum(parser *in)
{
    return parse_chain(in, parse_product, "+-", STEP_ADD);
}

bool expression_parse(expression *result, const char *source, const char *const *names,
                      size_t name_count, failure *why)
{
    *result = (expression){0};
    if (strlen(source) > EXPRESSION_MAX_BYTES)
        return fail(why, "a metric can be %d bytes long, and this one has %zu: shorten it",
                    EXPRESSION_MAX_BYTES, strlen(source));
    parser in = {source, source, names, name_count, .why = why};
    if (!parse_sum(&in) || !expect(&in, '\0', "expected one of + - * /")) {
        array_free(&in.steps);
        return false;
    }
    *result = in.steps;
    return true;
}

static double apply(const expression_step *step, const double *values, double left, double right)
{
    switch (step->operation) {
    case STEP_NUMBER:
        return step->number;
    case STEP_NAME:
        return values[step->name];
    case STEP_NEGATE:
        return -right;
    case STEP_ABS:
        return fabs(right);
    case STEP_ADD:
        return left + right;
    case STEP_SUBTRACT:
        return left - right;
    case STEP_MULTIPLY:
        return left * right;
    case STEP_DIVIDE:
        return right == 0 ? NAN : left / right;
    case STEP_MIN:
        return MIN(left, right);
    case STEP_MAX:
        return MAX(left, right);
    }
    return NAN;
}

double expression_evaluate(const expression *formula, const double *values)
{
    /* Each level of parentheses can hold an argument, a sum and a product that wait. */
    double stack[3 * (EXPRESSION_MAX_DEPTH + 2)] = {0}, *top = stack;
    array_each(step, formula) {
        double right = step->operation >= STEP_NEGATE ? *top-- : 0;
        double left = step->operation >= STEP_ADD ? *top-- : 0;
        *++top = apply(step, values, left, right);
        if (!isfinite(*top))
            return NAN;
    }
    return *top == 0 ? 0 : *top; /* Never -0. */
}
