/* Makes known numbers of stores, by way of functions that stand for a library's. */
static volatile int cells[4000];

static void clear_inlined(int count);
static void clear(int count);
static void clear_and_visit(int count, void (*visit)(void));

__attribute__((noinline)) static void visit(void)
{
    clear(700); /* visiting */
    cells[0] = 1;
}

int main(void)
{
    clear(1000);                  /* small */
    clear(3000);                  /* large */
    clear_inlined(500);           /* inlined */
    clear_and_visit(2000, visit); /* calling back */
    return cells[1];
}

#line 1 "/project/vendor/clear.h"
__attribute__((always_inline)) static inline void clear_inlined(int count)
{
    for (int i = 0; i < count; i++)
        cells[i] = 0;
}

__attribute__((noinline)) static void clear(int count)
{
    clear_inlined(count);
}

__attribute__((noinline)) static void clear_and_visit(int count, void (*visitor)(void))
{
    clear(count / 2);
    visitor();
    clear_inlined(count / 2);
}
