#include "synth/runtime/hold.h"

#include <math.h>
#include <unistd.h>

/* In seconds. A thread works in turns of TURN until it is one period ahead of its targets, and then
 * sleeps. A turn is long beside the system calls that check on it, and a period is short enough
 * that a monitor sees a steady load. */
static const double TURN = 0.0004, LONGEST_PERIOD = 1.0 / HOLD_SWITCHES;
/* A slice has at least this many periods, so that even a short one is evenly loaded. The other two
 * keep a turn in the kernel about as short as TURN. */
enum { PERIODS_IN_SLICE = 10, SYSTEM_STEPS_IN_TURN = 16, FAULTS_IN_TURN = 128 };

/* Most kernels split CPU time into user and system only by where their ticks fall. */
static double kernel_tick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (double)tick.tv_nsec / 1e9;
}

static load_usage usage_of_others(const holder *self)
{
    load_usage usage =
        self->hooks.others ? self->hooks.others(self->hooks.others_context) : (load_usage){0};
    usage.system += self->growth->system;
    return usage;
}

static void add_usage(load_usage *sum, load_usage now, load_usage *before, double part)
{
    sum->cpu += (now.cpu - before->cpu) * part;
    sum->system += (now.system - before->system) * part;
    sum->faults += (now.faults - before->faults) * part;
    sum->switches += (now.switches - before->switches) * part;
    *before = now;
}

static void count_own_usage(holder *self)
{
    load_usage now = thread_usage();
    if (self->traffic) {
        now.cpu += self->traffic->client_cpu;
        now.system += self->traffic->client_system;
        now.switches += self->traffic->client_switches;
    }
    add_usage(&self->lead, now, &self->counted, 1);
}

/* Resident bytes over a slice: `from`, and then a rise between two parts of its length. */
typedef struct {
    double from, rise, start, end;
} ramp;

/* A program grows by its faults. So the slice's faults go towards the next slice's size as well,
 * as early or as late as gives this one its mean. */
static ramp plan_ramp(const load *whole, size_t index, double from, double faults)
{
    const load_slice *slice = &whole->slices[index];
    double next = index + 1 < whole->slice_count ? slice[1].rss : 0;
    double faulted = faults * (double)sysconf(_SC_PAGESIZE);
    double rise = at_most(faulted, next - from), part = (slice->rss - from) / rise;
    if (!(rise > 0 && part > 0 && part < 1))
        return (ramp){from, slice->rss - from, -1, 0};
    return (ramp){from, rise, within(1 - 2 * part, 0, 1), within(2 - 2 * part, 0, 1)};
}

static bool is_sudden(ramp path)
{
    return path.start < 0;
}

static double ramp_at(ramp path, double part)
{
    return path.from + path.rise * within((part - path.start) / (path.end - path.start), 0, 1);
}

static ramp begin_ramp(holder *self, const load *whole, size_t index, double faults)
{
    double own = resident_bytes();
    ramp path = plan_ramp(whole, index, (own > 0 ? own : 0) + usage_of_others(self).memory, faults);
    self->growth->faults = is_sudden(path) ? 0 : path.rise / (double)sysconf(_SC_PAGESIZE);
    return path;
}

/* The faults of a gradual rise were set aside when it began. */
static void resize_memory(holder *self, ramp path, double bytes, double faults)
{
    count_own_usage(self);
    load_usage before = self->lead;
    resident_set(self->memory, bytes - usage_of_others(self).memory, faults);
    count_own_usage(self);
    /* Only this thread writes them. */
    if (is_sudden(path))
        self->growth->faults = self->growth->faults + self->lead.faults - before.faults;
    self->growth->system = self->growth->system + self->lead.system - before.system;
    self->lead.system = before.system;
    self->lead.faults = before.faults;
}

static mix user_work(const load_slice *slice)
{
    mix work = {0};
    for (int id = 0; id < SYSTEM; id++)
        work.steps[id] = (double)slice->steps[id];
    if (mix_instructions(&work) == 0)
        work.steps[DEPENDENT] = 1;
    return work;
}

static void take_user_turn(holder *self, const mix *work, double seconds)
{
    double instructions = self->round_instructions * within(seconds / TURN, 0.05, 1);
    mix round = mix_scaled(work, instructions / mix_instructions(work));
    double before = self->counted.cpu;
    mixer_play(self->playing, &round);
    count_own_usage(self);
    double speed = instructions / (self->counted.cpu - before + 1e-9);
    self->round_instructions = within(speed * TURN, 1000, 2 * self->round_instructions);
}

static void take_kernel_turn(holder *self, generator_id id, double steps)
{
    mix round = {0};
    round.steps[id] = steps;
    mixer_play(self->playing, &round);
    count_own_usage(self);
}

/* How many seconds into the slice this much would be due. */
static double due_at(double done, double rate)
{
    return rate > 0 ? done / rate : INFINITY;
}

/* Works on whatever is furthest behind. False when nothing is due before `horizon`. */
static bool take_turn(holder *self, load_usage rates, const mix *work, double horizon)
{
    double cpu = due_at(self->lead.cpu, rates.cpu);
    double system = due_at(self->lead.system + kernel_tick() / 2, rates.system);
    double faults = due_at(self->lead.faults + 1, rates.faults);
    if (rates.cpu > 0 ? cpu >= horizon : at_most(system, faults) >= horizon)
        return false;
    if (faults <= at_most(cpu + 2 * TURN, system) && faults < horizon)
        take_kernel_turn(self, FAULTS,
                         at_most(rates.faults * horizon - self->lead.faults, FAULTS_IN_TURN));
    else if (system <= cpu)
        take_kernel_turn(self, SYSTEM, SYSTEM_STEPS_IN_TURN);
    else
        take_user_turn(self, work, rates.cpu * horizon - self->lead.cpu);
    return true;
}

/* One turn of faults in each period costs next to nothing, so it is taken even when growing, or
 * the traffic, has used up the CPU time. */
static void take_cheap_faults(holder *self, load_usage rates, double horizon)
{
    double due = rates.faults * horizon - self->lead.faults;
    if (due >= 1)
        take_kernel_turn(self, FAULTS, at_most(due, FAULTS_IN_TURN));
}

/* Traffic comes first unless the CPU time is further behind, since all other work only fills what
 * it leaves. The client is woken for the switches that earlier periods had no time to sleep for. */
static bool take_traffic_turn(holder *self, load_usage rates, traffic flow, double horizon,
                              double period)
{
    flow.of[SYNC] = 0;
    if (!self->traffic || traffic_is_none(&flow) || self->traffic_seconds >= horizon ||
        self->traffic_seconds > due_at(self->lead.cpu, rates.cpu) + 2 * TURN)
        return false;
    double until = at_most(self->traffic_seconds + 1 / traffic_turns(&flow), horizon);
    traffic turn = traffic_scaled(&flow, until - self->traffic_seconds);
    turn.of[WAKE] = within((rates.switches * (until - 1.5 * period) - self->lead.switches) / 2, 0,
                           2 * turn.of[WAKE]);
    traffic_play(self->traffic, &turn);
    self->traffic_seconds = until;
    count_own_usage(self);
    return true;
}

static bool is_short_of(double done, double rate, double horizon)
{
    return rate == 0 || done < rate * horizon;
}

/* Syncs take the place of sleep. On a quicker disk, more of them would be needed to wait as long,
 * so they stop when they have used this period's switches or the next one's CPU time. */
static bool take_sync(holder *self, load_usage rates, double share, double horizon, double period)
{
    if (!self->traffic || self->sync_seconds >= share * horizon ||
        !is_short_of(self->lead.cpu, rates.cpu, horizon + period) ||
        !is_short_of(self->lead.switches, rates.switches, horizon))
        return false;
    double before = clock_seconds(CLOCK_MONOTONIC);
    traffic_play(self->traffic, &(traffic){.of[SYNC] = 1});
    self->sync_seconds += clock_seconds(CLOCK_MONOTONIC) - before;
    count_own_usage(self);
    return true;
}

/* Sleeps towards `end` in as many naps as there are switches to make, as a server does between
 * requests; but in one, once the naps have used the next period's CPU time. */
static void take_nap(holder *self, load_usage rates, double horizon, double period, double end)
{
    double naps = rates.switches * horizon - self->lead.switches;
    if (naps < 2 || !is_short_of(self->lead.cpu, rates.cpu, horizon + period)) {
        sleep_until(end);
        return;
    }
    double now = clock_seconds(CLOCK_MONOTONIC);
    sleep_until(now + (end - now) / naps);
    count_own_usage(self);
}

/* Closes a slice's account. Any shortfall or excess beyond counting error is dropped, since making
 * it up would distort the following slices. Syncs and naps may have `borrowed` some seconds of
 * the next, and the client is that late with its switches. */
static void settle(load_usage *lead, load_usage rates, double seconds, double borrowed)
{
    double tick = kernel_tick();
    lead->cpu = within(lead->cpu - rates.cpu * seconds, -TURN, TURN + rates.cpu * borrowed);
    lead->switches =
        within(lead->switches - rates.switches * seconds, -2 - 2 * rates.switches * borrowed, 2);
    lead->system = within(lead->system - rates.system * seconds, -2 * tick,
                          2 * tick + rates.system * borrowed);
    lead->faults = within(lead->faults - rates.faults * seconds, -FAULTS_IN_TURN, 1);
}

/* Even periods would fall in step with the kernel's tick, which would then find the thread always
 * at work or always asleep, and misjudge its system time. Steps of the golden ratio never do. */
static double vary_period(holder *self, double period)
{
    self->phase += 0.6180339887;
    self->phase -= self->phase >= 1;
    return period * (0.7 + 0.6 * self->phase);
}

void hold_slice(holder *self, const load *whole, size_t index, double start)
{
    const load_slice *slice = &whole->slices[index];
    double part = 1.0 / slice->threads, end = start + slice->seconds;
    traffic flow = traffic_scaled(&slice->rates, part);
    load_usage rates = {slice->cpu * part, slice->system * part, slice->faults * part,
                        .switches = 2 * flow.of[WAKE]};
    double period = at_most(slice->seconds / PERIODS_IN_SLICE, LONGEST_PERIOD), review = 0, now;
    mix work = user_work(slice);
    bool was_active = self->is_active;
    self->is_active = whole->core_count || self->thread < slice->threads;
    if (!self->is_active)
        return;
    sleep_until(start);

    /* Otherwise, what they did after the last slice's last review is still to be counted. */
    if (!was_active)
        self->others = usage_of_others(self);
    /* The first slice has spent some of its faults on the start of the process. */
    count_own_usage(self);
    double faults = at_least(slice->faults * slice->seconds - at_least(self->lead.faults, 0), 0);
    ramp path = self->memory && self->memory->reserved ? begin_ramp(self, whole, index, faults)
                                                       : (ramp){.end = 1};
    double size = 0;
    self->traffic_seconds = self->sync_seconds = 0;
    while ((now = clock_seconds(CLOCK_MONOTONIC)) < end) {
        if (now >= review) {
            review = at_most(now + vary_period(self, period), end);
            double bytes = ramp_at(path, (review - start) / slice->seconds);
            if (self->memory && (bytes != size || self->hooks.others))
                resize_memory(self, path, size = bytes, faults);
            rates.faults =
                at_least(slice->faults - self->growth->faults / slice->seconds, 0) * part;
            add_usage(&self->lead, usage_of_others(self), &self->others, part);
            if (self->hooks.steer)
                self->hooks.steer(self->hooks.steer_context, self->thread, self->playing, index,
                                  &work);
            count_own_usage(self);
            take_cheap_faults(self, rates, review - start);
        }
        double horizon = review - start;
        if (!take_traffic_turn(self, rates, flow, horizon, period) &&
            !take_turn(self, rates, &work, horizon) &&
            !take_sync(self, rates, flow.of[SYNC], horizon, period))
            take_nap(self, rates, horizon, period, review);
    }
    settle(&self->lead, rates, slice->seconds, flow.of[SYNC] + flow.of[WAKE] > 0 ? period : 0);
}
