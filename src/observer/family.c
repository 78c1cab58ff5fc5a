#include "observer/family.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

/* Most programs are executed just after a fork, so a member is visited after this part of its age.
 */
enum { BACKOFF_PARTS = 4 };
/* What a static program runs before it is found counts as its start-up. */
#define LONGEST_DELAY_NS (40 * NS_PER_MS)
/* A visit reads a file of each thread. It may take one part in this many of a core. */
enum { COST_PARTS = 300 };

void family_add(family *all, pid_t pid, bool is_elder)
{
    array_each(member, &all->members)
        if (member->pid == pid)
            return;
    if (pid != getpid())
        array_push(&all->members,
                   (family_member){pid, is_elder, .found_ns = clock_now_ns(CLOCK_MONOTONIC)});
}

/* Returns false if it has ended. Its children are added, which moves the members. */
static bool visit(family *all, size_t index, program_taker *take, void *context)
{
    family_member *member = &all->members.items[index];
    uint64_t cpu_ns = process_status_cpu_ns(member->pid);
    if (cpu_ns && cpu_ns == member->cpu_ns)
        return true; /* It cannot have forked or executed anything. */
    task_status status;
    pid_t tid = process_status_read(member->pid, &status);
    if (!tid || (member->birth && status.birth != member->birth))
        return false;
    bool has_elders = member->is_elder && !member->birth;
    member->birth = status.birth;
    member->cpu_ns = cpu_ns;
    /* Without randomized addresses, a child that executes its parent's program keeps them. */
    if (status.program &&
        (status.program != member->program || status.is_forked != member->is_forked)) {
        member->is_forked = status.is_forked;
        member->program = status.program;
        take(context, member, tid, &status);
        member->is_elder = false;
    }
    uint64_t before_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    pid_list children = process_status_children(member->pid);
    member->due_ns += (clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) * COST_PARTS;
    array_each(child, &children)
        family_add(all, *child, has_elders);
    array_free(&children);
    return true;
}

void family_poll(family *all, program_taker *take, void *context)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < all->members.count;) {
        family_member *member = &all->members.items[i];
        bool is_due = now_ns >= member->due_ns;
        if (is_due)
            member->due_ns = now_ns + MIN((now_ns - MIN(member->found_ns, now_ns)) / BACKOFF_PARTS,
                                          LONGEST_DELAY_NS);
        if (!is_due || visit(all, i, take, context))
            i++;
        else
            all->members.items[i] = all->members.items[--all->members.count];
    }
}

void family_free(family *all)
{
    array_free(&all->members);
}
