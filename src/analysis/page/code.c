/* Names the stacks that the page keeps: their functions, lines and files. */
#include <string.h>

#include "analysis/page/content.h"
#include "analysis/profile/mpi_call.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/table.h"

/* The synthetic functions that come first: "(cut)", and one for each kind of unsampled cost. Each
 * has a node under the root, whose number is one more than its own. */
static symbols_function synthetic[1 + UNSAMPLED_KINDS];
static_assert(COUNT_OF(synthetic) == 22, "FIRST_REAL_FUNCTION in explorer/model/recording.js");

static uint32_t function_number(page_content *content, const symbols_function *function)
{
    uint32_t number =
        map_intern(&content->function_numbers, 0, function->index, content->functions.count);
    if (number == content->functions.count)
        array_push(&content->functions, function);
    return number;
}

static uint32_t file_number(page_content *content, const char *path, uint32_t module)
{
    if (!path)
        return 0;
    uint32_t number = map_intern(&content->file_numbers, 0, (uintptr_t)path, content->files.count);
    if (number == content->files.count) {
        uint64_t built_ns = content->run->modules.items[module].modified_ns;
        array_push(&content->files, (page_file){.path = path, .built_ns = built_ns});
    }
    return number;
}

static uint32_t place_number(page_content *content, const symbols_frame *frame, uint32_t location)
{
    uint64_t line = hash_mix((uintptr_t)frame->file) + frame->line;
    uint32_t number =
        map_intern(&content->place_numbers, frame->function->index, line, content->places.count);
    if (number == content->places.count) {
        array_push(&content->places, *frame);
        file_number(content, frame->file, content->run->locations.items[location].module);
    }
    return number;
}

static uint32_t add_node(page_content *content, uint32_t parent, uint32_t place)
{
    uint32_t node = call_tree_child(&content->lines, parent, place, false);
    if (node == content->call_of_line.count) {
        const symbols_function *function = content->places.items[place].function;
        array_push(&content->call_of_line,
                   call_tree_child(&content->calls, content->call_of_line.items[parent],
                                   function ? function_number(content, function) : 0, false));
    }
    return node;
}

static uint32_t add_step(void *content, uint32_t parent, const fold_step *step)
{
    return add_node(content, parent, place_number(content, step->frame, step->location));
}

void code_begin(page_content *content)
{
    content->calls = call_tree_new();
    content->lines = call_tree_new();
    content->line_fold = stack_fold_new(
        content->names, content->folds_inlines ? FOLD_OUTERMOST : FOLD_INLINED, add_step, content);
    array_push(&content->call_of_line, 0);
    array_push(&content->places, (symbols_frame){0});
    array_push(&content->files, (page_file){.path = ""});
    content->line_fold.nodes[NODE_CUT] = add_node(content, 0, 0);
    for (uint32_t i = 0; i < COUNT_OF(synthetic); i++) {
        synthetic[i] =
            (symbols_function){.name = i ? unsampled_row_name(i - 1) : "(cut)", .module = ""};
        array_push(&content->functions, &synthetic[i]);
        call_tree_child(&content->calls, 0, i, false);
    }
}

uint32_t code_node(page_content *content, uint32_t frame)
{
    return stack_fold_one(&content->line_fold, frame);
}

json_t *code_marker_line(page_content *content, recording_location site)
{
    if (!site.address)
        return json_null();
    const symbols_location *named =
        symbols_find(code_names_module(content->names, site.module), site.address);
    for (const symbols_frame *frame = named->frames; frame < named->frames + named->frame_count;
         frame++) {
        if (!frame->file || strcmp(text_base_name(frame->file), "sect.h") == 0)
            continue;
        uint32_t file = file_number(content, frame->file, site.module);
        content->files.items[file].has_marker = true;
        return json_pack("[II]", (json_int_t)file, (json_int_t)frame->line);
    }
    return json_null();
}

static void describe_tree(page_content *content, const call_tree *tree, const char *parents_name,
                          const char *keys_name)
{
    column *parents = columns_add(&content->columns, parents_name, PACK_STEP);
    column *keys = columns_add(&content->columns, keys_name, PACK_INDEX);
    array_each(node, &tree->nodes) {
        column_put(parents, node->parent);
        column_put(keys, node->key);
    }
}

static uint32_t file_of(const page_content *content, const symbols_frame *place)
{
    return place->file ? map_get(&content->file_numbers, 0, (uintptr_t)place->file) : 0;
}

static void describe_places(page_content *content)
{
    column *functions = columns_add(&content->columns, "placeFunction", PACK_INDEX);
    column *files = columns_add(&content->columns, "placeFile", PACK_INDEX);
    column *lines = columns_add(&content->columns, "placeLine", PACK_INDEX);
    array_each(place, &content->places) {
        column_put(functions, place->function ? function_number(content, place->function) : 0);
        column_put(files, file_of(content, place));
        column_put(lines, place->line);
    }
    call_tree_add_up(&content->lines);
    array_each(node, &content->lines.nodes)
        content->files.items[file_of(content, &content->places.items[node->key])].cost +=
            node->total.cost;
}

void code_describe(page_content *content)
{
    describe_tree(content, &content->calls, "callParent", "callFunction");
    describe_tree(content, &content->lines, "lineParent", "linePlace");
    column *calls = columns_add(&content->columns, "lineCall", PACK_STEP);
    array_each(call, &content->call_of_line)
        column_put(calls, *call);
    describe_places(content);

    json_t *list = content_add_list(content, "functions");
    array_each(function, &content->functions) {
        char call[MPI_CALL_NAME_SIZE];
        json_array_append_new(
            list, json_pack("[ooo*]", table_json_string((*function)->name),
                            table_json_string((*function)->is_stand_in ? "" : (*function)->module),
                            mpi_call_name(*function, call) ? table_json_string(call) : NULL));
    }
}

void code_free(page_content *content)
{
    call_tree_free(&content->calls);
    call_tree_free(&content->lines);
    free(content->line_fold.nodes);
    array_free(&content->call_of_line);
    map_free(&content->function_numbers);
    map_free(&content->place_numbers);
    map_free(&content->file_numbers);
    array_free(&content->functions);
    array_free(&content->places);
    array_free(&content->files);
}
