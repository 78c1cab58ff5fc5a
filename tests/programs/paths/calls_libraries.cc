// Goes round three stages that are all in libraries: filling an array, sorting it, and sleeping.
#include <algorithm>
#include <ctime>
#include <random>
#include <unistd.h>
#include <vector>

int main()
{
    std::mt19937 random(static_cast<unsigned>(getpid()));
    std::vector<unsigned> numbers(20000);
    auto until = [](std::clock_t milliseconds) {
        return std::clock() + milliseconds * CLOCKS_PER_SEC / 1000;
    };
    for (int turn = 0; turn < 12; turn++) {
        for (std::clock_t end = until(25); std::clock() < end;)
            std::generate(numbers.begin(), numbers.end(), std::ref(random));
        for (std::clock_t end = until(25); std::clock() < end;)
            std::sort(numbers.begin(), numbers.end(), [end](unsigned a, unsigned b) {
                return a * static_cast<unsigned>(end | 1) < b * static_cast<unsigned>(end | 1);
            });
        usleep(80000);
    }
    return 0;
}
