/* A stack machine that counts the steps of Collatz sequences. docs/hot-paths.md finds which of its
 * operations follow one another. */
#include <stdio.h>

typedef struct {
    long stack[8], *top, number, steps;
    int next;
} machine;

static void push(machine *m, int operand)
{
    *++m->top = operand;
}

static void load(machine *m, int unused)
{
    (void)unused;
    *++m->top = m->number;
}

static void store(machine *m, int steps)
{
    m->number = *m->top--;
    m->steps += steps;
}

static void multiply_add(machine *m, int addend)
{
    long factor = *m->top--;
    *m->top = *m->top * factor + addend;
}

static void divide(machine *m, int divisor)
{
    *m->top /= divisor;
}

static void jump_if_even(machine *m, int target)
{
    if (*m->top-- % 2 == 0)
        m->next = target;
}

static void jump_above_one(machine *m, int target)
{
    if (m->number > 1)
        m->next = target;
}

enum { START = 0, HALVE = 6, END = 10 };

static const struct {
    void (*run)(machine *m, int operand);
    int operand;
} program[END] = {
    [START] = {load, 0}, {jump_if_even, HALVE}, {load, 0},   {push, 3},  {multiply_add, 1},
    {store, 1},          [HALVE] = {load, 0},   {divide, 2}, {store, 1}, {jump_above_one, START},
};

int main(void)
{
    machine m = {.top = m.stack};
    for (long first = 2; first < 1000; first++) {
        m.number = first;
        for (m.next = START; m.next != END;) {
            int at = m.next++;
            program[at].run(&m, program[at].operand);
        }
    }
    printf("%ld steps\n", m.steps);
    return 0;
}
