/* Disassembles a block's code by running objdump. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/annotate/listing.h"

/* In bytes, on x86-64. */
enum { LONGEST_INSTRUCTION = 15 };

/* Gives the pipe of its output, or NULL with errno set. */
static FILE *start_objdump(const char *path, uint64_t start, uint64_t end, pid_t *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return NULL;
    char from[48], to[48];
    snprintf(from, sizeof from, "--start-address=0x%" PRIx64, start);
    snprintf(to, sizeof to, "--stop-address=0x%" PRIx64, end);
    const char *arguments[] = {"objdump", "-dCwz", "--no-show-raw-insn", from, to, "--",
                               path,      NULL};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error =
        posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = error ? NULL : fdopen(ends[0], "r");
    if (!output)
        close(ends[0]);
    errno = error ?: errno;
    return output;
}

/* objdump labels an address by the nearest symbol, which in stripped code is some other function.
 */
static size_t length_without_label(const char *instruction)
{
    const char *label = strstr(instruction, " <");
    return label && strstr(label, "+0x") ? (size_t)(label - instruction) : strlen(instruction);
}

/* An instruction's line reads "  11a9:<tab>push %rbp". */
static annotation_lines read_instructions(FILE *output, const annotation_block *block,
                                          arena *memory)
{
    annotation_lines instructions = {0};
    symbols_module *module = block->first.place->module->names;
    bool is_stripped = symbols_is_unnamed(block->function);
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, output) > 0) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (rest == line || rest[0] != ':' || (rest[1] != '\t' && rest[1] != ' '))
            continue;
        rest += 1 + strspn(rest + 1, "\t ");
        size_t length = is_stripped ? length_without_label(rest) : strlen(rest);
        const symbols_frame *source = symbols_find(module, address)->frames;
        array_push(&instructions,
                   (annotation_line){.file = source->file,
                                     .line = source->line,
                                     .address = address,
                                     .text = listing_copy_line(memory, rest, length)});
    }
    free(line);
    return instructions;
}

/* A caller's address lies inside its call instruction, and not at the start. */
static void move_costs(annotation_block *block, annotation_lines instructions)
{
    annotation_line *at = instructions.items, *end = at + instructions.count;
    array_each(costly, &block->lines) {
        while (at + 1 < end && at[1].address <= costly->address)
            at++;
        cost_values_add(&at->self, &costly->self);
        cost_values_add(&at->total, &costly->total);
    }
    array_free(&block->lines);
    block->lines = instructions;
}

/* Returns NULL on success, or else the reason. */
static const char *disassemble(annotation *result, annotation_block *block)
{
    const stack_place *place = block->first.place;
    const symbols_location *range = place->code;
    const char *path = symbols_module_file(place->module->names);
    if (!path)
        return place->module->binary.path && *place->module->binary.path == '/'
                   ? "the recorded build is gone: put it in a --debug-dir"
                   : "it is in no file";
    /* Only a sampled address is sure to start an instruction. */
    if (!range->size && !block->lines.items[0].self.of[0])
        return "nothing tells where its instructions start";

    pid_t child;
    FILE *output = start_objdump(path, range->start,
                                 range->start + (range->size ?: LONGEST_INSTRUCTION), &child);
    if (!output)
        return arena_format(&result->memory, "objdump does not run (%s): install binutils",
                            strerror(errno));
    annotation_lines instructions = read_instructions(output, block, &result->memory);
    fclose(output);
    int status = 0;
    waitpid(child, &status, 0);
    if (status || !instructions.count) {
        array_free(&instructions);
        return "objdump failed: install binutils for the processor that it was built for";
    }
    /* The range may end inside any instruction but the first. */
    instructions.count = range->size ? instructions.count : 1;
    move_costs(block, instructions);
    return NULL;
}

void listing_add_instructions(annotation *result, annotation_block *block)
{
    const char *trouble = disassemble(result, block);
    if (trouble)
        listing_remark(&result->warnings,
                       arena_format(&result->memory, "cannot disassemble the code of %s: %s",
                                    block->function->module, trouble));
}
