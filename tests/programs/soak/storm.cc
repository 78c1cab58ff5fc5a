/* storm SECONDS SEED: starts threads, forks, loads libraries, throws and signals all at once, for
 * that much CPU time, and checks each result. After each tenth of it, prints what the process
 * holds. Exits 1 if one of the activities stalls. */
#include <atomic>
#include <dirent.h>
#include <dlfcn.h>
#include <random>
#include <sect.h>
#include <semaphore.h>
#include <stdexcept>

#include "hazards/hazard.h"

namespace
{

using generator = std::minstd_rand;

constexpr int readings = 10;
constexpr double stall_seconds = 30;

sem_t signal_taken;

DISTINCT void *spin(void *)
{
    BURN(0.0003);
    return nullptr;
}

void start_threads(generator &)
{
    run_in_threads(spin, nullptr);
}

/* Each child leaves a file in the recording, so most of the time goes between the forks. */
void fork_child(generator &random)
{
    bool execs = random() % 2;
    pid_t child = fork();
    if (child == 0) {
        spin(nullptr);
        _exit(execs ? execlp("true", "true", nullptr) : 0);
    }
    wait_for_success(child);
    BURN(0.03);
}

void load_library(generator &random)
{
    void *library = dlopen(random() % 2 ? "libplugin.so" : "libother_plugin.so", RTLD_NOW);
    CHECK(library);
    auto call_back = reinterpret_cast<void (*)(void *(*)(void *))>(dlsym(library, "call_back"));
    call_back(spin);
    CHECK(dlclose(library) == 0);
}

DISTINCT void throw_from(unsigned depth)
{
    SECT_PHASE("throwing");
    if (depth)
        throw_from(depth - 1);
    else if (!spin(nullptr))
        throw std::runtime_error("thrown");
}

void catch_exception(generator &random)
{
    bool caught = false;
    try {
        throw_from(random() % 20);
    } catch (const std::runtime_error &error) {
        caught = !strcmp(error.what(), "thrown");
    }
    CHECK(caught);
}

void on_signal(int number)
{
    int error = errno;
    spin(nullptr);
    if (number == SIGUSR1)
        sem_post(&signal_taken);
    errno = error;
}

void send_signals(generator &random);

struct activity {
    void (*step)(generator &);
    pthread_t thread{};
    std::atomic<double> last_step{};
    std::atomic<bool> stopping{};
    unsigned long seed{};
};

/* The sender comes last, so that it starts after the threads it signals, and stops first. */
activity activities[] = {
    {start_threads}, {fork_child}, {load_library}, {catch_exception}, {send_signals},
};

void send_signals(generator &random)
{
    pthread_t target = activities[random() % (COUNT_OF(activities) - 1)].thread;
    CHECK(pthread_kill(target, SIGURG) == 0 && pthread_kill(target, SIGUSR1) == 0);
    while (sem_wait(&signal_taken))
        CHECK(errno == EINTR);
    spin(nullptr);
}

void *repeat(void *argument)
{
    auto &own = *static_cast<activity *>(argument);
    generator random(own.seed);
    while (!own.stopping) {
        own.step(random);
        own.last_step = seconds_by(CLOCK_MONOTONIC);
    }
    return nullptr;
}

int count_mappings()
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    int lines = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        lines += letter == '\n';
    fclose(maps);
    return lines;
}

int count_descriptors()
{
    DIR *list = opendir("/proc/self/fd");
    CHECK(list);
    int count = 0;
    while (const dirent *entry = readdir(list))
        count += entry->d_name[0] != '.';
    closedir(list);
    return count;
}

void watch_until(double cpu_seconds)
{
    while (seconds_by(CLOCK_PROCESS_CPUTIME_ID) < cpu_seconds) {
        usleep(2000);
        for (const activity &each : activities)
            CHECK(seconds_by(CLOCK_MONOTONIC) - each.last_step < stall_seconds);
    }
}

} // namespace

int main(int count, char **arguments)
{
    CHECK(count == 3 && sem_init(&signal_taken, 0, 0) == 0);
    puts("CPU seconds  resident KiB  anonymous KiB  mappings  descriptors");
    for (int number : {SIGUSR1, SIGURG})
        handle_signal(number, on_signal, SA_RESTART);
    unsigned long seed = strtoul(arguments[2], nullptr, 10);
    for (activity &each : activities) {
        each.seed = ++seed;
        each.last_step = seconds_by(CLOCK_MONOTONIC);
        each.thread = start_thread(repeat, &each);
    }

    for (int reading = 1; reading <= readings; reading++) {
        watch_until(strtod(arguments[1], nullptr) * reading / readings);
        printf("%11.2f  %12ld  %13ld  %8d  %11d\n", seconds_by(CLOCK_PROCESS_CPUTIME_ID),
               status_field("VmRSS:"), status_field("RssAnon:"), count_mappings(),
               count_descriptors());
    }
    for (size_t i = COUNT_OF(activities); i--;) {
        activities[i].stopping = true;
        join_thread(activities[i].thread);
    }
}
