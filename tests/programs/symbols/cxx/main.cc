// Overloads, templates, lambdas and functions private to their file, for the symbol tests.

volatile int sink;

namespace shapes
{
template <typename Number> class box
{
    Number side;

  public:
    explicit box(Number length) : side(length)
    {
    }
    __attribute__((always_inline)) Number area() const
    {
        sink = 1;
        return side * side;
    }
};

__attribute__((noinline)) int measure(int side)
{
    return box<int>{side}.area();
}

__attribute__((noinline)) int measure(double side)
{
    return static_cast<int>(box<double>{side}.area());
}
} // namespace shapes

namespace
{
__attribute__((noinline)) int hidden(int value)
{
    if (value == sink)
        throw 1;
    return value + sink;
}
} // namespace

int main(int count, char **)
{
    auto first = [](int value) __attribute__((noinline))
    {
        return shapes::box<int>{value}.area() + sink;
    };
    auto second = [](int value) __attribute__((noinline))
    {
        return value * sink;
    };
    try {
        return shapes::measure(count) + shapes::measure(count * 0.5) + hidden(count) +
               first(count) + second(count);
    } catch (int) {
        return sink;
    }
}
