/* clone_ranks DIRECTORY RANKS FILE...: makes the recording of a job from copies of these process
 * files, in turn. Each copy gets a rank of its own; each host has 40 of them, with the same pids as
 * every other host; and all start within 100 ms. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/units.h"
#include "format/header.h"
#include "workload.h"

enum { RANKS_PER_HOST = 40, FIRST_PID = 1000 };

static void write_clone(const char *directory, int rank, const char *original)
{
    FILE *in = fopen(original, "r");
    process_header header;
    CHECK(in && fread(&header, sizeof header, 1, in) == 1);
    header.rank = rank;
    header.pid = FIRST_PID + rank % RANKS_PER_HOST;
    header.start_wall_ns = NS_PER_SECOND + hash_mix((uint64_t)rank) % (100 * NS_PER_MS);
    snprintf(header.host, sizeof header.host, "node%02d", rank / RANKS_PER_HOST);
    header.checksum = header_checksum(&header);

    static char bytes[1 << 16];
    snprintf(bytes, sizeof bytes, "%s/%d" PROCESS_FILE_SUFFIX, directory, rank);
    FILE *out = fopen(bytes, "w");
    CHECK(out && fwrite(&header, sizeof header, 1, out) == 1);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, in));)
        CHECK(fwrite(bytes, 1, size, out) == size);
    CHECK(fclose(out) == 0 && fclose(in) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc > 3 && mkdir(argv[1], 0700) == 0);
    int ranks = (int)strtol(argv[2], NULL, 10);
    char path[256];
    snprintf(path, sizeof path, "%s/" RECORDING_RUN_FILE, argv[1]);
    FILE *run = fopen(path, "w");
    CHECK(run && fprintf(run, RECORDING_RUN_MAGIC " 2\njob %d 0\n", ranks) > 0 && fclose(run) == 0);
    for (int rank = 0; rank < ranks; rank++)
        write_clone(argv[1], rank, argv[3 + rank % (argc - 3)]);
}
