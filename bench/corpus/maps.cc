// Fills a std::map of strings, and then replaces its entries at random.
#include <cstdio>
#include <map>
#include <random>
#include <string>

int main()
{
    std::minstd_rand random; // NOLINT(cert-msc32-c,cert-msc51-cpp): every run does the same.
    std::map<unsigned, std::string> entries;
    for (int step = 0; step < 2000000; step++) {
        entries[random() % 20000] = std::string(20 + random() % 60, 'x');
        entries.erase(random() % 20000);
    }
    std::printf("%zu\n", entries.size());
}
