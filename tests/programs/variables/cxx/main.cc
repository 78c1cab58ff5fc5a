// As the C sample: each variable is touched a number of times of its own.
#include <map>
#include <vector>

#include "../c/touch.h"

// NOLINTBEGIN(misc-non-private-member-variables-in-classes)
struct Empty {
};

struct Shape : Empty {
    virtual ~Shape()
    {
    }
    int id;
    int size;
};

struct Ball : Shape {
    double size;
    double mass;
};

struct Body {
    double x, mass;
    Body() noexcept
    {
    }
};

struct Owned {
    long key, value;
    KEPT ~Owned()
    {
        sink(this);
    }
};

namespace physics
{
Body bodies[6];

struct World {
    static long steps;
    float *heights;
    KEPT World()
    {
        heights = new float[35]; /* member */
    }
};

long World::steps;
} // namespace physics
// NOLINTEND(misc-non-private-member-variables-in-classes)

Ball ball;
Shape *shape;

KEPT void write_masses(Body *bodies, int count)
{
    REPEAT(count)
    WRITE(bodies[i].mass);
}

KEPT void make_shape()
{
    shape = new Ball; /* derived */
}

int main()
{
    write_masses(physics::bodies, 6);
    REPEAT(31)
    WRITE(physics::World::steps);
    WRITE(ball.id);
    WRITE(ball.Shape::size);
    READ(ball.size);

    std::vector<Body> many(32); /* vector */
    write_masses(many.data(), 32);

    std::map<int, Body> tree;
    Body *found = &tree[1]; /* map */
    REPEAT(37)
    write_masses(found, 1);

    Body *one = new Body; /* new */
    REPEAT(33)
    write_masses(one, 1);

    Owned *counted = new Owned[34]; /* counted */
    REPEAT(34)
    WRITE(counted[i].value);
    delete[] counted;
    delete one;

    physics::World world;
    REPEAT(35)
    WRITE(world.heights[i]);

    make_shape();
    REPEAT(36)
    READ(shape->id);
}
