#include "cli/record/settings.h"

#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/spelling.h"
#include "cli/common/machine.h"
#include "cli/common/message.h"
#include "cli/record/attach.h"
#include "session/run.h"

/* What the flag of one setting was given. */
typedef struct {
    const char *value;
    bool switched;
} given;

static flag flag_for(arena *memory, size_t index)
{
    const setting *row = &setting_table[index];
    flag result = {row->flag,       row->letter, FLAG_TEXT, index * sizeof(given),
                   row->value_name, row->meaning};
    if (row->type == SETTING_SWITCH) {
        result.type = FLAG_SWITCH;
        result.offset += offsetof(given, switched);
    } else if (row->default_value) {
        result.meaning = arena_format(memory, "%s (default: %s)", row->meaning, row->default_value);
    }
    return result;
}

static bool has_flag(const given *flags, const char *variable)
{
    for (size_t i = 0; i < setting_count; i++)
        if (strcmp(setting_table[i].variable, variable) == 0)
            return flags[i].value != NULL;
    return false;
}

/* Drops inherited variables that would defeat a flag, or that name an enclosing run's output. */
static void drop_overridden(const given *flags)
{
    if (has_flag(flags, "SECT_FREQUENCY"))
        unsetenv("SECT_PERIOD");
    run_identity outer;
    if (run_parse_value(getenv(RUN_VARIABLE) ?: "", &outer) &&
        outer.output_hash == run_hash_output(getenv("SECT_OUTPUT")))
        unsetenv("SECT_OUTPUT");
}

static bool apply(settings *all, const setting *row, given from_flag, failure *why)
{
    const char *value = from_flag.value;
    if (from_flag.switched)
        value = strcmp(row->default_value, "0") ? "0" : "1";
    if (!value) {
        value = getenv(row->variable);
        return !value || !*value || settings_set(all, row, row->variable, value, why);
    }
    char buffer[64];
    text spelled = TEXT_IN(buffer);
    text_add(&spelled, "--");
    text_add(&spelled, row->flag);
    setenv(row->variable, value, true);
    return settings_set(all, row, spelled.bytes, value, why);
}

static bool apply_all(settings *all, const given *flags, failure *why)
{
    if (has_flag(flags, "SECT_FREQUENCY") && has_flag(flags, "SECT_PERIOD"))
        return fail(why, "--frequency and --period both set the rate: give one");
    drop_overridden(flags);
    *all = settings_defaults();
    for (size_t i = 0; i < setting_count; i++)
        if (!apply(all, &setting_table[i], flags[i], why))
            return false;
    return settings_reconcile(all, why);
}

/* The other settings need the agent. */
static bool suits_attaching(const given *flags, const settings *all, failure *why)
{
    static const char suited[] = " output event frequency period interval no-stacks no-waits "
                                 "duration keep quiet ";
    for (size_t i = 0; i < setting_count; i++) {
        char word[64];
        snprintf(word, sizeof word, " %s ", setting_table[i].flag);
        if ((flags[i].value || flags[i].switched) && !strstr(suited, word))
            return fail(why,
                        "--%s needs the agent, which -p cannot load: start the program under "
                        "'sect record'",
                        setting_table[i].flag);
    }
    return strcasecmp(all->event, "timer") ||
           fail(why, "the timer needs the agent, which -p cannot load: leave the event out");
}

char **record_settings_parse(command_syntax syntax, int argc, char **argv, settings *all,
                             flag_list *pids)
{
    arena memory = {0};
    flag *flags = arena_allocate(&memory, 1 + setting_count, sizeof *flags);
    size_t pids_offset = setting_count * sizeof(given);
    given *values = arena_allocate(&memory, 1, pids_offset + sizeof *pids);
    flags[0] = (flag)PID_FLAG(pids_offset);
    for (size_t i = 0; i < setting_count; i++)
        flags[1 + i] = flag_for(&memory, i);
    syntax.flags = flags;
    syntax.flag_count = 1 + setting_count;

    failure why;
    char **operands = flags_parse(&syntax, argc, argv, values);
    memcpy(pids, values + setting_count, sizeof *pids);
    bool valid =
        apply_all(all, values, &why) && (!pids->count || suits_attaching(values, all, &why));
    arena_free(&memory);
    if (!valid)
        exit(message_error(EXIT_USAGE, "%s", why.text));
    return operands;
}

static bool suggest_event(const char *name, failure *why)
{
    spelling guess = {.typed = name};
    for (size_t i = 0; i < event_definition_count; i++)
        spelling_offer(&guess, event_definitions[i].name);
    if (guess.best && !strpbrk(name, ":,"))
        fail(why, "unknown event '%s': did you mean '%s'?", name, guess.best);
    return false;
}

static bool check_event(const char *name, event_use use, failure *why)
{
    event which;
    if (!event_parse(name, &which, why))
        return suggest_event(name, why);
    if (event_is_time(&which))
        return use == USE_SAMPLING ||
               fail(why, "CPU time is always counted: leave '%s' out of the counters", name);
    int error = machine_try_event(&which, use);
    if (!error)
        return true;
    machine_refusal refusal = machine_explain(&which, error);
    return fail(why, "cannot %s '%s', because %s: %s", use == USE_SAMPLING ? "sample" : "count",
                name, refusal.cause, refusal.remedy);
}

static bool check_counters(const char *list, failure *why)
{
    char names[sizeof((process_header *)0)->counters];
    text copy = TEXT_IN(names);
    text_add(&copy, list);
    char *rest = names;
    unsigned count = 0;
    for (const char *name; (name = strsep(&rest, ","));) {
        if (copy.overflowed || ++count > MAX_HARDWARE_COUNTERS)
            return fail(why, "too many counters: give at most %d, in %zu bytes",
                        MAX_HARDWARE_COUNTERS, sizeof names - 1);
        if (!*name)
            return fail(why, "a name in the counters '%s' is empty: remove its comma", list);
        if (!check_event(name, USE_COUNTING, why))
            return false;
    }
    return true;
}

bool record_settings_check_events(const settings *all, failure *why)
{
    return check_event(all->event, USE_SAMPLING, why) &&
           (!all->counters || !strcmp(all->counters, "none") || check_counters(all->counters, why));
}
