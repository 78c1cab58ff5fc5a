/* Never run: it lends its functions' addresses and names to synthetic recordings. */

/* Each is 2 KiB long, and starts a section of that size. */
#define LANDMARK(name)                                                                             \
    __attribute__((aligned(2048))) void name(void)                                                 \
    {                                                                                              \
        __asm__ volatile(".skip 2000 /* " #name " */");                                            \
    }

LANDMARK(load)
LANDMARK(parse)
LANDMARK(solve)
LANDMARK(sum)

int main(void)
{
    return 0;
}
