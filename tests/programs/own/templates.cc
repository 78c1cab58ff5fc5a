/* Spends 0.2 s and 0.1 s in templates of the C++ library, on the two marked lines. The first copies
 * with a constructor that the compiler wrote, and the second runs in a thread. */
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "workload.h"

struct Parcel {
    std::string sender, address;
};

DISTINCT static size_t copy_all(const std::vector<Parcel> &parcels)
{
    std::vector<Parcel> copies = parcels; /* first fault */
    static std::vector<Parcel> kept;
    kept.swap(copies);
    return kept.size();
}

DISTINCT static void count_senders(const std::vector<Parcel> &parcels)
{
    std::map<std::string, int> counts;
    for (double until = thread_seconds() + 0.1; thread_seconds() < until;)
        for (const Parcel &parcel : parcels)
            counts[parcel.sender]++; /* second fault */
}

int main()
{
    std::vector<Parcel> parcels(5000);
    for (size_t i = 0; i < parcels.size(); i++)
        parcels[i] = {std::string(40, 's') + std::to_string(i), std::string(60, 'a')};
    for (double until = thread_seconds() + 0.2; thread_seconds() < until;)
        CHECK(copy_all(parcels) == parcels.size());
    std::thread([&] { count_senders(parcels); }).join();
}
