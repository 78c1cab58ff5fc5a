/* Reaches `leaf` through a virtual call, a template, and a destructor that an exception runs. */
#include "workload.h"

DISTINCT void leaf()
{
    BURN(0.15);
}

namespace shapes
{
struct guard {
    DISTINCT ~guard()
    {
        leaf();
    }
};

template <typename T> DISTINCT void fail(T value)
{
    const guard cleanup;
    throw value; // NOLINT(cert-err09-cpp,cert-err61-cpp,misc-throw-by-value-catch-by-reference)
}

struct shape {
    virtual void draw() const = 0;
};

struct circle : shape {
    DISTINCT void draw() const override
    {
        fail(1);
    }
};
} // namespace shapes

int main()
{
    const shapes::circle circle;
    const shapes::shape *volatile shape = &circle;
    try {
        shape->draw();
    } catch (int) {
        return 0;
    }
    return 1;
}
