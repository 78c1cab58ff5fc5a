#include "symbols/openmp.h"

#include <ctype.h>

#include "base/macros.h"

/* Holder and region come from one object file, whose code is seldom larger. */
enum { MAX_DISTANCE = 4 << 20 };

static const struct {
    const char *mark, *kind;
} marks[] = {
    {"._omp_fn.", "region"},     /* gcc */
    {".omp_outlined", "region"}, /* clang */
    {".omp_task_entry", "task"}, /* clang */
    {"..omp_par", "region"},     /* flang */
    {".DIR.OMP.", "region"},     /* Intel */
};

/* The last number that follows a dot, or 0. */
static unsigned long last_number(const char *suffix)
{
    unsigned long number = 0;
    for (const char *dot = suffix; dot; dot = strchr(dot + 1, '.'))
        if (isdigit((unsigned char)dot[1]))
            number = strtoul(dot + 1, NULL, 10);
    return number;
}

const char *openmp_cut_region(arena *memory, char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *suffix = strstr(symbol, marks[i].mark);
        if (!suffix)
            continue;
        const char *region =
            arena_format(memory, "(OpenMP %s %lu)", marks[i].kind, last_number(suffix));
        *suffix = '\0';
        return region;
    }
    return NULL;
}

const char *openmp_region_in(const char *name)
{
    return strstr(name, "(OpenMP ");
}

/* These say whether the bytes at `offset` of `code`, which are loaded at `address`, refer to
 * `target`. Here they are the operand of lea, mov, call or jmp. */
static bool refers_x86_64(decoder code, uint64_t offset, uint64_t address, uint64_t target)
{
    uint64_t operand = bytes_integer_at(code, offset, 4);
    uint64_t last = bytes_integer_at(code, offset - 1, 1);
    if (operand == target)
        return (last & 0xf8) == 0xb8;
    bool is_lea = bytes_integer_at(code, offset - 2, 1) == 0x8d && (last & 0xc7) == 0x05;
    return address + 4 + (uint64_t)(int32_t)operand == target &&
           (is_lea || last == 0xe8 || last == 0xe9);
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

/* The immediate of adr, in bytes, or of adrp, in pages. */
static uint64_t arm_distance(uint64_t word)
{
    return sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
}

/* Here they are b, bl, adr, or an add that completes an adrp. */
static bool refers_aarch64(decoder code, uint64_t offset, uint64_t address, uint64_t target)
{
    enum { MAX_PAIR_BYTES = 128 }; /* How far schedulers are seen to move the two apart. */
    uint64_t word = bytes_integer_at(code, offset, 4);
    if ((word & 0x7c000000) == 0x14000000)
        return address + 4 * sign_extend(word, 26) == target;
    if ((word & 0x9f000000) == 0x10000000)
        return address + arm_distance(word) == target;
    if ((word & 0xffc00000) != 0x91000000 || (word >> 10 & 0xfff) != (target & 0xfff))
        return false;
    for (uint64_t back = 4; back <= MAX_PAIR_BYTES; back += 4) {
        uint64_t earlier = bytes_integer_at(code, offset - back, 4);
        if ((earlier & 0x9f00001f) == (0x90000000 | (word >> 5 & 31)))
            return ((address - back) >> 12) + arm_distance(earlier) == target >> 12;
    }
    return false;
}

uint64_t openmp_find_reference(const elf_file *file, uint64_t start, uint64_t size)
{
    bool is_arm = file->machine == EM_AARCH64;
    uint64_t step = is_arm ? 4 : 1;
    array_each(section, &file->sections) {
        uint64_t base = section->header.sh_addr, length = bytes_left(section->stored);
        if (!(section->header.sh_flags & SHF_EXECINSTR) || start - base >= length)
            continue;
        for (uint64_t distance = step; distance < MIN(length, MAX_DISTANCE); distance += step) {
            uint64_t sides[] = {start - distance, start + size + distance - step};
            for (size_t i = 0; i < COUNT_OF(sides); i++)
                if (sides[i] - base < length &&
                    (is_arm ? refers_aarch64 : refers_x86_64)(section->stored, sides[i] - base,
                                                              sides[i], start))
                    return sides[i];
        }
    }
    return 0;
}
