/* replay_tree RECORDING: puts its samples into an empty section tree, as the agent did. Prints the
 * time of one update, and the size that the tree reaches. */
#include <string.h>

#include "analysis/recording/cost.h"
#include "base/memory.h"
#include "workload.h"

enum { CAPACITY = 8192, REPEATS = 200 };

int main(int argc, char **argv)
{
    failure why;
    CHECK(argc == 2);
    recording *run = recording_open(argv[1], &why);
    CHECK(run);
    ARRAY(recording_location) hits = {0};
    array_each(thread, &run->threads)
        cost_each_sample(sample, cost_of(run, COST_CPU, &why), thread, 0)
            array_push(&hits, run->locations.items[run->frames.items[sample->stack].location]);

    section_tree *tree = memory_allocate(1, section_tree_size(CAPACITY));
    double seconds = 0;
    for (int i = 0; i < REPEATS; i++) {
        memset(tree, 0, section_tree_size(tree->used));
        section_tree_init(tree, run->processes.items[0].shape, CAPACITY);
        double start = thread_seconds();
        array_each(hit, &hits)
            section_tree_hit(tree, hit->module, hit->address, 1, false);
        seconds += thread_seconds() - start;
    }
    printf("ns %.2f\nbytes %zu\n", seconds / REPEATS / (double)hits.count * 1e9,
           section_tree_size(tree->used));
    free(tree);
    free(hits.items);
    recording_close(run);
}
