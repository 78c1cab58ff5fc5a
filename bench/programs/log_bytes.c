/* log_bytes FILE: prints how many bytes of records a process's file holds. Its size says little
 * about a short run, since it grows by whole chunks. */
#include <fcntl.h>

#include "format/chunks.h"
#include "workload.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    chunk_walk walk = {.file = open(argv[1], O_RDONLY)};
    size_t bytes = 0;
    for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);)
        if (chunk.kind == CHUNK_LOG)
            bytes += sizeof(chunk_header) + chunks_unread_size(&chunk);
    CHECK(bytes && !walk.damaged);
    printf("bytes %zu\n", bytes);
}
