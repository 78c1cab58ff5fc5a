#include "capture/unwind/code_effect.h"

static const symbolic_value unknown = {.base = NO_REGISTER};

void code_effect_start(code_effect *effect)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        effect->registers[i] = symbolic_register(i);
    effect->store_count = 0;
}

static unsigned find_store(const code_effect *effect, symbolic_value address)
{
    unsigned i = 0;
    while (i < effect->store_count && !symbolic_equal(effect->stores[i].address, address))
        i++;
    return i;
}

symbolic_value code_effect_load(const code_effect *effect, symbolic_value address)
{
    if (address.base == NO_REGISTER)
        return unknown;
    unsigned stored = find_store(effect, address);
    if (stored < effect->store_count)
        return effect->stores[stored].value;
    return address.loads++ < MAX_LOADS ? address : unknown;
}

static void store(code_effect *effect, symbolic_value address, symbolic_value value)
{
    unsigned place = find_store(effect, address);
    if (place == MAX_STORES || address.base == NO_REGISTER)
        return;
    effect->store_count += place == effect->store_count;
    effect->stores[place].address = address;
    effect->stores[place].value = value;
}

void code_effect_add(code_effect *effect, const instruction *next)
{
    symbolic_value *registers = effect->registers;
    for (const register_move *move = next->moves; move < next->moves + next->move_count; move++) {
        symbolic_value sum = symbolic_plus(registers[move->base], move->offset);
        if (move->kind == MOVE_SET)
            registers[move->which] = sum;
        else if (move->kind == MOVE_LOAD)
            registers[move->which] = code_effect_load(effect, sum);
        else if (move->base == REGISTER_SP || move->base == REGISTER_FP)
            store(effect, sum, move->which == NO_REGISTER ? unknown : registers[move->which]);
    }
    uint32_t link = next->flow == FLOW_CALL ? ALL_REGISTERS & 1U << REGISTER_RETURN : 0;
    code_effect_forget(effect, next->clobbered | link);
}

void code_effect_forget(code_effect *effect, uint32_t registers)
{
    for (; registers; registers &= registers - 1)
        effect->registers[__builtin_ctz(registers)] = unknown;
}
