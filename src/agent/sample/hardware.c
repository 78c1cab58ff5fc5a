#include "agent/sample/hardware.h"

#include <string.h>

#include "agent/guest/console.h"
#include "agent/process.h"

static event chosen[MAX_HARDWARE_COUNTERS];
static unsigned chosen_count;

void hardware_choose(process_header *header)
{
    text names = TEXT_IN(header->counters);
    const char *list = process.settings.counters;
    while (list && *list && strcmp(list, "none") && chosen_count < MAX_HARDWARE_COUNTERS) {
        char buffer[sizeof header->event];
        text name = TEXT_IN(buffer);
        size_t length = strcspn(list, ",");
        text_add_bytes(&name, list, length);
        list += length + (list[length] == ',');

        failure why;
        if (event_parse(buffer, &chosen[chosen_count], &why)) {
            text_add(&names, chosen_count++ ? "," : "");
            text_add(&names, buffer);
        } else if (process_is_reporter()) {
            console_say(why.text);
        }
    }
}

void hardware_start(hardware_counters *counters)
{
    for (unsigned i = 0; i < chosen_count; i++) {
        struct perf_event_attr attributes = event_attributes(&chosen[i]);
        counters->last[READ_FOR_INTERVAL][i] = counters->last[READ_FOR_SAMPLE][i] = 0;
        int error = -descriptor_open_event(&counters->events[i], &attributes, -1);
        if (error && process_note(NOTE_NO_COUNTERS))
            console_say("cannot count ", process.header->counters, ": ",
                        event_explain_error(error));
    }
}

void hardware_stop(hardware_counters *counters)
{
    for (unsigned i = 0; i < chosen_count; i++)
        descriptor_close(&counters->events[i]);
}

void hardware_read(hardware_counters *counters, hardware_reader reader, counter_set *set)
{
    for (unsigned i = 0; i < chosen_count; i++) {
        uint64_t count = 0;
        int file = descriptor_check(&counters->events[i]);
        if (file < 0 || sys(read, file, &count, sizeof count) != sizeof count)
            continue;
        set->present |= 1U << (COUNTER_HARDWARE + i);
        set->values[COUNTER_HARDWARE + i] = count - counters->last[reader][i];
        counters->last[reader][i] = count;
    }
}
