/* Needs no headers or libraries, so that it builds for any processor. Each function allocates once.
 */
void *malloc(unsigned long size);
void use(void *pointer);

struct item {
    long key, value;
};

struct owner {
    long count;
    struct item *items;
};

static struct owner owners[8];
struct item *exported;

void into_exported(void)
{
    exported = malloc(64);
}

void into_local(void)
{
    struct item *local = malloc(64);
    use(local);
    use(local);
}

void into_global(int which)
{
    owners[which].items = malloc(64);
    use(owners);
}

void into_argument(struct owner *given)
{
    given->items = malloc(64);
}

void into_frame(void)
{
    struct owner framed[3];
    framed[1].items = malloc(64);
    use(framed);
}

void into_realigned_frame(void)
{
    _Alignas(256) struct owner realigned;
    realigned.items = malloc(64);
    use(&realigned);
}
