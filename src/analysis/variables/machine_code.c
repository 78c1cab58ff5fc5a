#include "analysis/variables/machine_code.h"

/* In instructions: enough to save every register and probe the stack. */
enum { MAX_PROLOGUE_LENGTH = 64 };

machine_code machine_code_of(elf_file *file)
{
    uint16_t machine = file ? file->machine : EM_NONE;
    return (machine_code){file, machine == EM_X86_64    ? &instruction_x86_64
                                : machine == EM_AARCH64 ? &instruction_aarch64
                                                        : NULL};
}

instruction machine_code_decode(const machine_code *code, uint64_t address)
{
    if (code->architecture)
        array_each(section, &code->file->sections) {
            uint64_t offset = address - section->header.sh_addr;
            if (section->header.sh_flags & SHF_EXECINSTR && offset < section->header.sh_size)
                return code->architecture->decode(bytes_from(section->stored, offset), address);
        }
    return (instruction){.flow = FLOW_STOP};
}

static frame_address result_of(const instruction_step *step, const frame_address *registers)
{
    frame_address address = registers[step->base];
    if (step->kind == STEP_ADDRESS && step->index == REGISTER_NONE)
        address.after += step->offset;
    else if (step->kind == STEP_MASK && !address.cleared)
        address = (frame_address){address.is_known, address.after, ~step->offset, 0};
    else
        address.is_known = false;
    return address;
}

static void run(const instruction *each, frame_address *registers)
{
    for (const instruction_step *step = each->steps; step < each->steps + each->step_count; step++)
        if (step->kind != STEP_STORE && step->value != REGISTER_NONE)
            registers[step->value] = result_of(step, registers);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers[number].is_known &= !(each->overwritten & REGISTER_BIT(number));
}

static bool is_lower(const frame_address *new, const frame_address *old)
{
    return new->is_known && (new->cleared > old->cleared || (int64_t)(new->after - old->after) < 0);
}

/* Code is read in address order, since a function may leave early, or branch, before it makes its
 * frame. The prologue starts when the stack first grows, and ends at the first call, jump or
 * release after that, or where arguments are pushed. */
frame_registers machine_code_prologue(const machine_code *code, uint64_t start, uint64_t end)
{
    frame_registers made = {0};
    if (!code->architecture)
        return made;
    const unsigned sp = code->architecture->stack_pointer, fp = code->architecture->frame_pointer;
    made.registers[sp] = (frame_address){true, .after = -(uint64_t)code->architecture->call_size};
    bool has_room = false; /* Something other than a push has moved the stack. */
    for (unsigned length = 0; start && start < end && length < MAX_PROLOGUE_LENGTH;) {
        instruction each = machine_code_decode(code, start);
        frame_registers next = made;
        run(&each, next.registers);
        const frame_address *old = &made.registers[sp], *new = &next.registers[sp];
        bool grows = is_lower(new, old), stays = new->is_known && !is_lower(old, new);
        bool repeats = each.flow == FLOW_BRANCH && each.target < start && start - each.target < 32;
        if (length && ((each.flow && !repeats) || (has_room && each.is_push) || !(grows || stays)))
            break;
        start = each.next;
        if (!grows && !stays)
            continue;
        /* A register that has been given a place in the frame may be a base; it is never lost. */
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            if (next.registers[number].is_known &&
                (number == sp || !made.registers[number].is_known))
                made.registers[number] = next.registers[number];
        made.has_frame_pointer |=
            made.registers[fp].is_known && (!has_room || !code->architecture->call_size);
        has_room |= grows && !each.is_push && each.steps[0].kind != STEP_MASK;
        length += length || grows;
    }
    return made;
}
