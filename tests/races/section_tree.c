/* Threads race to create roots, split sections and empty the pool, while another reads. */
#include "format/section_tree.h"

#include <math.h>
#include <pthread.h>

#include "programs/workload.h"
#include "support/random.h"

enum { TREES = 20, THREADS = 4, HITS = 2000, COST = 3, SPAN = 1 << 16 };

static section_tree *tree;
static pthread_barrier_t start;

/* Every thread follows the same addresses, so that they want the same nodes at the same time. */
static void *hit_many(void *unused)
{
    uint64_t state = 1;
    pthread_barrier_wait(&start);
    for (int i = 0; i < HITS; i++) {
        section_tree_hit(tree, i % 3, random_below(&state, SPAN), COST, i % 2);
        section_tree_hit_return(tree, i % 3, random_below(&state, SPAN));
    }
    return unused;
}

static void add_leaf(const section *leaf, void *context)
{
    section *total = context;
    CHECK(!leaf->size || leaf->max < leaf->start + leaf->size);
    total->hits += leaf->hits;
    total->cost += leaf->cost;
    total->system_cost += leaf->system_cost;
    total->returns += leaf->returns;
}

static void ignore_leaf(const section *leaf, void *context)
{
    (void)leaf, (void)context;
}

static void race(uint32_t capacity)
{
    tree = calloc(1, section_tree_size(capacity));
    section_tree_init(tree, (section_shape){12, 4, 2, .threshold = 2}, capacity);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, hit_many, NULL) == 0);
    pthread_barrier_wait(&start);
    section_tree_visit(tree, ignore_leaf, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    section total = {0};
    CHECK(section_tree_is_valid(tree, section_tree_size(capacity)));
    section_tree_visit(tree, add_leaf, &total);
    CHECK(lround(total.hits) == THREADS * HITS && lround(total.returns) == THREADS * HITS);
    CHECK(lround(total.cost) == THREADS * HITS * COST);
    CHECK(lround(total.system_cost) == THREADS * HITS * COST / 2);
    free(tree);
}

int main(void)
{
    pthread_barrier_init(&start, NULL, THREADS + 1);
    for (int i = 0; i < TREES; i++)
        race(16U << i % 10);
    printf("%d trees of %d hits each\n", TREES, THREADS * HITS);
    return 0;
}
