/* Reads orders from lines of text, and keeps the valid ones. It allocates more than it needs to,
 * and loses some of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 400000, LINE_SIZE = 128, NOTE_SIZE = 200 };

typedef struct order {
    struct order *next;
    long quantity;
    char note[NOTE_SIZE];
} order;

/* The number after `key` in the line. */
__attribute__((noinline)) static long number_after(const char *line, const char *key)
{
    char *copy = strdup(strstr(line, key) + strlen(key));
    copy[strcspn(copy, ";")] = '\0';
    long number = strtol(copy, NULL, 10);
    free(copy);
    return number;
}

/* NULL if the line is no valid order. */
__attribute__((noinline)) static order *parse_order(const char *line)
{
    order *fresh = calloc(1, sizeof *fresh);
    fresh->quantity = number_after(line, "quantity=");
    snprintf(fresh->note, sizeof fresh->note, "%s", line);
    if (fresh->quantity == 0 || number_after(line, "price=") == 0)
        return NULL; /* NOLINT(clang-analyzer-unix.Malloc): the leak that the guide finds. */
    return fresh;
}

int main(void)
{
    order *orders = NULL;
    for (int i = 0; i < LINES; i++) {
        char line[LINE_SIZE];
        snprintf(line, sizeof line, "quantity=%d;price=%d;note=leave it at the door of number %d",
                 i % 8, 1 + i % 500, i);
        order *parsed = parse_order(line);
        if (parsed) {
            parsed->next = orders;
            orders = parsed;
        }
    }
    long items = 0;
    for (order *next; orders; orders = next) {
        next = orders->next;
        items += orders->quantity;
        free(orders);
    }
    printf("%ld items ordered\n", items);
    return 0;
}
