#include "tracer/packer/mapped_file.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/input_file.h"
#include "symbols/output_file.h"

#define DELETED " (deleted)"

/* The loader still has the file open while it maps it. */
static int open_among_descriptors(int32_t pid, const char *path, arena *memory)
{
    const char *folder = arena_format(memory, "/proc/%d/fd", pid);
    DIR *listing = opendir(folder);
    int file = -1;
    for (const struct dirent *entry; listing && file < 0 && (entry = readdir(listing));) {
        const char *link = arena_format(memory, "%s/%s", folder, entry->d_name);
        char target[PATH_MAX] = "";
        if (readlink(link, target, sizeof target - 1) > 0 && !strcmp(target, path))
            file = input_file_open(link, 0, &(struct stat){0});
    }
    if (listing)
        closedir(listing);
    return file;
}

int mapped_file_open(int32_t pid, char *path)
{
    arena memory = {0};
    struct stat status;
    size_t length = strlen(path), mark = strlen(DELETED);
    int file;
    if (length > mark && !strcmp(path + length - mark, DELETED)) {
        file = open_among_descriptors(pid, path, &memory);
        path[length - mark] = '\0';
    } else {
        /* The pid is as the process sees it, which in its own pid namespace is not as we do. */
        file = input_file_open(arena_format(&memory, "/proc/%d/root%s", pid, path), 0, &status);
        file = file < 0 ? input_file_open(path, 0, &status) : file;
    }
    arena_free(&memory);
    return file;
}

const char *mapped_file_path(int file, arena *memory)
{
    return arena_format(memory, "/proc/self/fd/%d", file);
}

bool mapped_file_is_at(int file, const char *path)
{
    struct stat held, named;
    return !fstat(file, &held) && !stat(path, &named) && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

void mapped_file_keep_if_lost(int file, const symbols_binary *recorded, const char *directory)
{
    if (mapped_file_is_at(file, recorded->path))
        return;
    arena memory = {0};
    failure unused;
    const char *kept = binary_kept_path(recorded, directory, &memory);
    elf_file *held = elf_file_open(mapped_file_path(file, &memory), &unused);
    if (held && held->modified_ns == recorded->modified_ns && access(kept, F_OK) != 0)
        output_file_replace(directory, text_base_name(kept), &(output_piece){0, held->image}, 1,
                            false, &unused);
    elf_file_close(held);
    arena_free(&memory);
}
