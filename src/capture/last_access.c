/* An interrupt is taken once the oldest unfinished instruction has finished. So the instruction
 * that took the time is the one that ran before the sampled address. */
#include "capture/last_access.h"

#ifdef __x86_64__
#include "capture/unwind/code_reader.h"

/* Decoding from any byte falls into step within a few instructions, for which this leaves room. */
enum { RUN_UP = 32, BEHIND = ACCESS_SEEN_BEHIND + RUN_UP, WINDOW = BEHIND + ACCESS_SEEN_AHEAD };
enum { LONGEST_INSTRUCTION = 15, NONE = -1 };
/* Unoptimised code takes about six instructions to make an address. */
enum { LONGEST_DERIVATION = 10 };

/* The code around the sampled address. Instructions are known by their index in `starts`. */
typedef struct {
    memory_reader memory;
    code_reader code;
    const register_set *registers;
    uint64_t flags, origin;
    uint16_t starts[WINDOW];
    bool is_target[WINDOW];
    int count, sampled;
    int branch; /* One that the flags let lead to the sampled address; or NONE. */
    int last;   /* The instruction that ran last. */
    int first;  /* The earliest that an address was worked out from. */
} window;

static uint64_t address_of(const window *around, int index)
{
    return around->origin + around->starts[index];
}

static instruction instruction_at(window *around, int index)
{
    uint64_t address = address_of(around, index);
    instruction found;
    code_decode(&around->code, &address, &found);
    return found;
}

static instruction_operand operand_at(window *around, int index)
{
    uint64_t address = address_of(around, index);
    return instruction_decode_operand(code_at(&around->code, address), address);
}

/* `end` is the end of a conditional branch. Its condition is in the byte before its distance. */
static bool is_taken(window *around, const instruction *branch, uint64_t end)
{
    enum { CARRY = 0, PARITY = 2, ZERO = 6, SIGN = 7, OVERFLOW = 11, SHORTEST_NEAR_BRANCH = 6 };
    unsigned opcode = code_at(&around->code, end)[branch->size < SHORTEST_NEAR_BRANCH ? -2 : -5];
    uint64_t flags = around->flags, less = flags >> SIGN ^ flags >> OVERFLOW;
    const uint64_t conditions[] = {
        flags >> OVERFLOW, flags >> CARRY,  flags >> ZERO, flags >> CARRY | flags >> ZERO,
        flags >> SIGN,     flags >> PARITY, less,          less | flags >> ZERO};
    return (conditions[opcode >> 1 & 7] ^ opcode) & 1;
}

/* Code after the sampled address matters only for its branches back to there or just before. This
 * gives the end of the last bytes that look like one, which spares most of the decoding. */
static uint64_t end_of_interest(window *around)
{
    enum { JUST_BEFORE = 48, STEP = 8 }; /* About LONGEST_DERIVATION; and within CODE_MARGIN. */
    uint64_t pc = around->registers->pc, end = pc + 1;
    for (int first = 0; first < ACCESS_SEEN_AHEAD; first += STEP) {
        const uint8_t *bytes = code_at(&around->code, pc + (uint64_t)first);
        for (int at = first; at < first + STEP; at++, bytes++) {
            int32_t far;
            __builtin_memcpy(&far, bytes + 1, sizeof far);
            bool is_short = (bytes[0] >> 4 == 7) | (bytes[0] == 0xeb);
            bool is_near = (bytes[0] >> 4 == 8) | (bytes[0] == 0xe9);
            bool leads_back =
                (is_short & ((uint64_t) - (at + 2L + (int8_t)bytes[1]) <= JUST_BEFORE)) |
                (is_near & ((uint64_t) - (at + 5L + far) <= JUST_BEFORE));
            end = leads_back ? pc + (uint64_t)at + 1 : end;
        }
    }
    return end;
}

/* Decodes the window from an offset. Returns false if no instruction starts at the sample. */
static bool scan_from(window *around, unsigned offset, uint64_t end)
{
    __builtin_memset(around->is_target, 0, sizeof around->is_target);
    around->sampled = around->branch = NONE;
    uint64_t at = around->origin + offset, pc = around->registers->pc;
    for (around->count = 0; at < end; around->count++) {
        if (at > pc && around->sampled == NONE)
            return false;
        around->sampled = at == pc ? around->count : around->sampled;
        around->starts[around->count] = (uint16_t)(at - around->origin);
        instruction next;
        code_decode(&around->code, &at, &next);
        if ((next.flow != FLOW_BRANCH && next.flow != FLOW_JUMP) ||
            next.target - around->origin >= WINDOW)
            continue;
        around->is_target[next.target - around->origin] = true;
        if (next.target == pc && (next.flow == FLOW_JUMP ? at > pc : is_taken(around, &next, at)))
            around->branch = around->count;
    }
    return around->sampled != NONE;
}

/* The instruction that ran last, or NONE. A loop goes round more often than it is entered. A branch
 * that skips code was taken if the flags say so, unless that code has set them since. */
static int find_last(window *around)
{
    int before = around->sampled - 1;
    instruction previous = instruction_at(around, before);
    bool falls_through =
        previous.flow == FLOW_NEXT ||
        (previous.flow == FLOW_BRANCH && !is_taken(around, &previous, around->registers->pc));
    if (around->branch == NONE)
        return falls_through ? before : NONE;
    bool has_new_flags = falls_through && operand_at(around, before).use == USE_ARITHMETIC;
    return around->branch < before && has_new_flags ? before : around->branch;
}

static bool writes(const instruction *each, unsigned number)
{
    for (unsigned i = 0; i < each->move_count; i++)
        if (each->moves[i].kind != MOVE_STORE && each->moves[i].which == number)
            return true;
    return each->clobbered >> number & 1;
}

/* A value of kind ACCESS_LOST, ACCESS_EXACT or ACCESS_ARRAY. */
typedef struct {
    access_kind kind;
    uint64_t value;
} estimate;

static const estimate lost = {ACCESS_LOST, 0};

static estimate register_before(window *around, int index, unsigned number);

/* Without one of its terms, a sum still tells the array if another term is surely a pointer. */
static estimate sum_before(window *around, int index, const instruction_operand *operand)
{
    /* Linkers put a program of fixed address at the first. Offsets seldom reach the second. */
    const uint64_t lowest_static = 1 << 22, lowest_sure_pointer = 1ULL << 32;
    estimate base = register_before(around, index, operand->base);
    estimate scaled = register_before(around, index, operand->index);
    uint64_t displacement = operand->displacement;
    if (base.kind == ACCESS_EXACT && scaled.kind == ACCESS_EXACT)
        return (estimate){ACCESS_EXACT, base.value + scaled.value * operand->scale + displacement};
    if ((int64_t)displacement >= (int64_t)lowest_static)
        return (estimate){ACCESS_ARRAY, displacement};
    if (base.value && (operand->scale > 1 || base.value >= lowest_sure_pointer))
        return (estimate){ACCESS_ARRAY, base.value + displacement};
    if (operand->scale == 1 && scaled.value >= lowest_sure_pointer)
        return (estimate){ACCESS_ARRAY, scaled.value + displacement};
    return lost;
}

/* Only globals and the stack are read again. Elsewhere a device may be mapped. */
static estimate load_again(window *around, int index, const instruction_operand *operand)
{
    enum { RED_ZONE = 128, NEAR_STACK = 1 << 16 };
    estimate slot = sum_before(around, index, operand);
    uint64_t above_stack = slot.value + RED_ZONE - around->registers->values[REGISTER_SP], value;
    bool is_plain =
        above_stack < NEAR_STACK || (operand->base == NO_REGISTER && operand->index == NO_REGISTER);
    return slot.kind == ACCESS_EXACT && is_plain && !operand->is_thread_local &&
                   !operand->is_unusual && memory_read_word(&around->memory, slot.value, &value)
               ? (estimate){ACCESS_EXACT, value}
               : lost;
}

static estimate result_of(window *around, int index, const instruction *writer)
{
    around->first = index < around->first ? index : around->first;
    instruction_operand operand = operand_at(around, index);
    if (operand.use == USE_SUM)
        return sum_before(around, index, &operand);
    if (operand.use == USE_LOAD)
        return load_again(around, index, &operand);
    if (writer->move_count != 1 || writer->moves[0].kind != MOVE_SET)
        return lost;
    estimate source = register_before(around, index, writer->moves[0].base);
    source.value += source.value ? (uint64_t)writer->moves[0].offset : 0;
    return source;
}

/* What a register held before an instruction. If it has changed since, this follows the straight
 * code that led there. */
static estimate register_before(window *around, int index, unsigned number)
{
    if (number >= REGISTER_COUNT)
        return number == NO_REGISTER ? (estimate){ACCESS_EXACT, 0} : lost;
    bool has_changed = false;
    for (int i = index; i <= around->last && !has_changed; i++) {
        instruction each = instruction_at(around, i);
        has_changed = writes(&each, number);
    }
    if (!has_changed)
        return (estimate){ACCESS_EXACT, around->registers->values[number]};
    while (!around->is_target[around->starts[index]] && index-- > 0 &&
           around->last - index <= LONGEST_DERIVATION) {
        instruction each = instruction_at(around, index);
        if (each.flow > FLOW_BRANCH)
            break;
        if (writes(&each, number))
            return result_of(around, index, &each);
    }
    return lost;
}

/* A push or a pop. */
static bool uses_stack(const instruction *each)
{
    return each->move_count > 1;
}

static sample_access describe(window *around, const instruction_operand *operand)
{
    around->first = around->last;
    uint64_t start = address_of(around, around->last);
    estimate found = operand->use == USE_REPEATED
                         ? (estimate){ACCESS_EXACT, around->registers->values[operand->base]}
                     : operand->is_unusual ? lost
                                           : sum_before(around, around->last, operand);
    instruction last = instruction_at(around, around->last);
    if (found.kind == ACCESS_LOST && operand->use == USE_LOAD && last.move_count &&
        last.moves[0].which == operand->base) {
        found = (estimate){ACCESS_NEXT,
                           around->registers->values[operand->base] + operand->displacement};
        around->first = around->last;
    }
    return (sample_access){.kind = found.kind,
                           .place = operand->is_thread_local ? PLACE_THREAD : PLACE_MEMORY,
                           .distance = (int32_t)(start - around->registers->pc),
                           .reach = (uint32_t)(start - address_of(around, around->first)),
                           .address = found.value};
}

sample_access last_access_find(const address_space *space, const register_set *registers,
                               uint64_t flags)
{
    window around = {.memory.space = space,
                     .code.memory = &around.memory,
                     .registers = registers,
                     .flags = flags,
                     .origin = registers->pc - BEHIND};
    uint64_t end = end_of_interest(&around);
    for (unsigned offset = 0; !scan_from(&around, offset, end);)
        if (++offset == LONGEST_INSTRUCTION)
            return (sample_access){0};

    around.last = around.sampled;
    instruction_operand operand = operand_at(&around, around.last);
    if (operand.use == USE_REPEATED)
        return describe(&around, &operand);
    if ((around.last = find_last(&around)) <= 0)
        return (sample_access){0};

    /* A comparison and its branch finish as one. */
    instruction last = instruction_at(&around, around.last);
    around.last -= last.flow == FLOW_BRANCH;
    operand = operand_at(&around, around.last);
    if (last.flow == FLOW_BRANCH ? operand.use == USE_ARITHMETIC : operand.use >= USE_ACCESS)
        return describe(&around, &operand);
    if (!uses_stack(&last))
        return (sample_access){0};
    operand = (instruction_operand){.use = USE_REPEATED, .base = REGISTER_SP};
    sample_access pushed = describe(&around, &operand);
    pushed.address -= last.moves[0].kind == MOVE_STORE ? 0 : sizeof(uint64_t);
    return pushed;
}
#else
sample_access last_access_find(const address_space *space, const register_set *registers,
                               uint64_t flags)
{
    (void)space, (void)registers, (void)flags;
    return (sample_access){0};
}
#endif
