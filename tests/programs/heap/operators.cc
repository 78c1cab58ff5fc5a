// Calls each kind of operator new a known number of times, and has some of them fail.
#include <cstdio>
#include <new>

#define SITE extern "C" __attribute__((noinline))

struct plain {
    char bytes[40];
};
struct alignas(256) aligned {
    char bytes[512];
};

template <typename T> static T *seen(T *object)
{
    asm volatile("" : : "r"(object) : "memory");
    return object;
}

SITE void frees()
{
    for (int i = 0; i < 100; i++) {
        delete seen(new plain);
        delete[] seen(new plain[10]);
        delete seen(new (std::nothrow) plain);
        delete seen(new aligned);
        delete[] seen(new (std::nothrow) aligned[2]);
    }
}

SITE void leaks()
{
    for (int i = 0; i < 100; i++)
        seen(new plain[25]);
}

SITE void fails(size_t size)
{
    try {
        delete[] seen(new char[size]);
    } catch (const std::bad_alloc &) {
        puts("caught");
    }
}

int main(int argc, char **)
{
    frees();
    leaks();
    fails((size_t)argc << 60);
}
