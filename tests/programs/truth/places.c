/* Spends 60 ms of CPU time on data in each kind of place, in a phase each. A locked addition is
 * slow wherever its data is, so the arrays can be small. */
#include <sect.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 1 << 14, PAGE = 4096, SPREAD_PAGES = 16 };

typedef struct {
    long opened, balance;
} account;

static _Thread_local account own_account;
static struct {
    long hits, rest[PAGE / sizeof(long) - 1];
} pages[1024] __attribute__((aligned(PAGE)));

__attribute__((noinline)) void pay(account *payee)
{
    for (int i = 0; i < STEPS; i++)
        __atomic_fetch_add(&payee->balance, 1, __ATOMIC_SEQ_CST);
}

__attribute__((noinline)) void pay_own(account *unused)
{
    (void)unused;
    for (int i = 0; i < STEPS; i++)
        __atomic_fetch_add(&own_account.balance, 1, __ATOMIC_SEQ_CST);
}

__attribute__((noinline)) void visit_pages(account *unused)
{
    (void)unused;
    for (unsigned i = 0; i < STEPS; i++)
        __atomic_fetch_add(&pages[(i * 2654435761U >> 16) % SPREAD_PAGES * 7].hits, 1,
                           __ATOMIC_SEQ_CST);
}

/* A key is in every register, and a branch skips code that would use them as addresses. */
__attribute__((noinline)) void hold_secret(account *unused)
{
    (void)unused;
#ifdef __x86_64__
    __asm__ volatile("movabs $0x00005ec2e75ec2e7, %%rax; mov %%rax, %%rdx; mov $100000, %%ecx\n"
                     "1: lea (%%rax), %%rdx; nopl (%%rax); imul %%rdx, %%rdx; jmp 2f\n"
                     "mov (%%rax), %%rsi\n"
                     "2: pause; jmp 3f\n"
                     "mov (%%rax), %%rsi\n"
                     "3: sub $64, %%ecx; jg 1b" ::
                         : "rax", "rcx", "rdx", "rsi", "cc");
#endif
}

static void repeat(const char *phase, void (*step)(account *), account *payee)
{
    SECT_PHASE(phase);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC * 60 / 1000;)
        step(payee);
}

__attribute__((noinline)) void *make_pool(void)
{
    return mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    account ledger[8] = {0};
    repeat("local", pay, &ledger[3]);
    repeat("tls", pay_own, NULL);
    repeat("pages", visit_pages, NULL);
    repeat("secret", hold_secret, NULL);

    account *one = calloc(1, sizeof *one);
    repeat("small", pay, one);
    free(one);
    char *pool = make_pool();
    repeat("pool", pay, (account *)(pool + 4000));

    /* The allocator may give both the same address. */
    account *first = calloc(5000, sizeof *first);
    repeat("first", pay, first + 7);
    free(first);
    account *second = calloc(5000, sizeof *second);
    repeat("second", pay, second + 7);
    if (fork() == 0)
        repeat("child", pay, second + 7);
    else
        wait(NULL);
    free(second);
}
