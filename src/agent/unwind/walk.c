#include "agent/unwind/walk.h"

#include <link.h>

#include "agent/guest/system.h"
#include "agent/unwind/rules.h"
#include "base/macros.h"

enum { PAGE = 4096, GROWTH_PER_SAMPLE = 64, MAX_KNOWN_STACK = 16 << 20, RECENT_MODULES = 6 };

/* Return addresses may carry an authentication code above these bits. */
#define ADDRESS_MASK ((1ULL << 48) - 1)

typedef struct {
    const walk_request *request;
    uint64_t pc;
    bool interrupted; /* `pc` is the running instruction, not a return address. */
    uint64_t registers[REGISTER_COUNT];
    uint32_t known; /* Which of them are. */
    uint64_t probed_page;
    unsigned module_count;
    module modules[RECENT_MODULES];
} walker;

stack_bounds walk_bounds_from(const void *top)
{
    uint64_t page = (uint64_t)top & -(uint64_t)PAGE;
    return (stack_bounds){.low = page, .high = page + PAGE};
}

static void grow_bounds(stack_bounds *bounds, uint64_t stack_pointer)
{
    if (bounds->high - stack_pointer > MAX_KNOWN_STACK)
        return;
    for (unsigned i = 0; i < GROWTH_PER_SAMPLE && stack_pointer < bounds->low && !bounds->at_guard;
         i++) {
        bounds->at_guard = !system_can_read(bounds->low - PAGE);
        bounds->low -= bounds->at_guard ? 0 : PAGE;
    }
}

static bool can_read(walker *walk, uint64_t address)
{
    const stack_bounds *bounds = walk->request->bounds;
    if (address - bounds->low < bounds->high - bounds->low)
        return true;
    uint64_t page = address & -(uint64_t)PAGE;
    if (!page || (page != walk->probed_page && !system_can_read(page)))
        return false;
    walk->probed_page = page;
    return true;
}

static inline bool evaluate(walker *walk, term which, uint64_t cfa, uint64_t *value)
{
    if (which.kind != TERM_LOAD_CFA) {
        if (which.kind == TERM_LOST || !(walk->known & 1U << which.base))
            return false;
        cfa = walk->registers[which.base];
    }
    *value = cfa + (uint64_t)(int64_t)which.offset;
    if (which.kind == TERM_REGISTER)
        return true;
    if (*value % sizeof *value || !can_read(walk, *value))
        return false;
    *value = *(const uint64_t *)*value;
    return true;
}

static bool step(walker *walk, const unwind_rule *rule)
{
    uint64_t cfa, pc, frame_pointer = 0, spare = 0;
    if (!evaluate(walk, rule->cfa, 0, &cfa))
        return false;
    cfa += (uint64_t)(int64_t)rule->cfa_offset;
    bool advances = cfa > walk->registers[REGISTER_SP] || walk->interrupted;
    if (!advances || !evaluate(walk, rule->return_address, cfa, &pc) || !pc)
        return false;

    uint32_t known = 1U << REGISTER_SP;
    known |= (uint32_t)evaluate(walk, rule->frame_pointer, cfa, &frame_pointer) << REGISTER_FP;
    known |= (uint32_t)evaluate(walk, rule->spare, cfa, &spare) << REGISTER_SPARE;
    walk->known = known;
    walk->registers[REGISTER_SP] = cfa;
    walk->registers[REGISTER_FP] = frame_pointer;
    walk->registers[REGISTER_SPARE] = spare;
    walk->pc = pc & ADDRESS_MASK;
    walk->interrupted = false;
    return true;
}

static void enter_context(walker *walk, const ucontext_t *context)
{
    walk->pc = arch_read_context(context, walk->registers);
    walk->known = ~0U;
    walk->interrupted = true;
    grow_bounds(walk->request->bounds, walk->registers[REGISTER_SP]);
}

/* Continues in the code that one of the program's own signal handlers interrupted. */
static bool step_through_signal(walker *walk)
{
    enum { REGISTERS_END = offsetof(ucontext_t, uc_mcontext) + 34 * sizeof(uint64_t) };
    uint64_t context = walk->registers[REGISTER_SP] + SIGNAL_CONTEXT_OFFSET;
    if (context % sizeof(uint64_t) || !can_read(walk, context) ||
        !can_read(walk, context + REGISTERS_END))
        return false;
    enter_context(walk, (const ucontext_t *)context);
    return true;
}

/* NULL if it could not be logged. */
static const module *module_at(walker *walk, uint64_t address)
{
    for (unsigned i = 0; i < MIN(walk->module_count, RECENT_MODULES); i++)
        if (address - walk->modules[i].start < walk->modules[i].end - walk->modules[i].start)
            return &walk->modules[i];
    module *found = &walk->modules[walk->module_count++ % RECENT_MODULES];
    return modules_find(address, walk->request->log, found) ? found : NULL;
}

static const unwind_rule frameless_rule = {
    .kind = RULE_STEP,
    .cfa = {TERM_REGISTER, REGISTER_SP, 0},
    .cfa_offset = ENTRY_CFA_OFFSET,
    .return_address = {ENTRY_CFA_OFFSET ? TERM_LOAD_CFA : TERM_REGISTER, REGISTER_RETURN,
                       -ENTRY_CFA_OFFSET},
    .frame_pointer = {TERM_REGISTER, REGISTER_FP, 0},
    .spare = {TERM_REGISTER, REGISTER_SPARE, 0},
};

static const unwind_rule frame_pointer_rule = {
    .kind = RULE_STEP,
    .cfa = {TERM_REGISTER, REGISTER_FP, 0},
    .cfa_offset = 16,
    .return_address = {TERM_LOAD_CFA, 0, -8},
    .frame_pointer = {TERM_LOAD_CFA, 0, -16},
};

static bool is_frameless(const walker *walk, const module *in)
{
    return walk->interrupted && modules_segment(in, walk->pc - 16) &&
           modules_segment(in, walk->pc + 4) && arch_is_frameless((const uint8_t *)walk->pc);
}

/* The loader's entry point, which runs the libraries' constructors, has no tables. */
static bool is_loader(const module *in)
{
    return in->id && in->bias == _r_debug.r_ldbase;
}

bool walk_stack(const walk_request *request, call_stack *stack)
{
    walker walk;
    walk.request = request;
    walk.probed_page = 0;
    walk.module_count = 0;
    enter_context(&walk, request->context);

    /* Code without tables may keep a frame pointer. What we find through it is kept only if it
     * leads to the entry point, and even then callers may be missing, so the stack is not whole. */
    uint32_t certain_depth = 0;
    stack->depth = 0;
    stack->whole = false;
    for (;;) {
        uint64_t address = walk.pc - !walk.interrupted;
        const module *in = module_at(&walk, address);
        if (!in)
            return false;
        stack->frames[stack->depth++] = frame_in(in, address);
        if (stack->depth == request->depth_limit)
            break;

        unwind_rule rule;
        rules_find(in, address, &rule);
        if (rule.kind == RULE_OUTERMOST ||
            (rule.kind == RULE_NONE && is_loader(in) && !walk.interrupted)) {
            stack->whole = !certain_depth;
            return true;
        }
        if (rule.kind == RULE_NONE && is_frameless(&walk, in)) {
            rule = frameless_rule;
            rule.cfa_offset += arch_frameless_push((const uint8_t *)walk.pc);
        } else if (rule.kind == RULE_NONE) {
            rule = frame_pointer_rule;
            certain_depth = certain_depth ? certain_depth : stack->depth;
        }
        if (!step(&walk, &rule) || (walk.pc == request->trampoline && !step_through_signal(&walk)))
            break;
    }
    stack->depth = certain_depth ? certain_depth : stack->depth;
    return true;
}
