/* One product of 100 by 100 matrices in three layouts: matrix plain|tiled|paired.
 * docs/internals/cache-model.md shows how each fills the sets of a cache. */
#include <stdio.h>
#include <string.h>

enum { SIZE = 100, TILE = 10, TILES = SIZE / TILE };

int left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

/* Each tile of 10 by 10 is in one piece. */
int left_tiles[TILES][TILES][TILE][TILE], right_tiles[TILES][TILES][TILE][TILE];

/* The two matrices that are read by rows are interleaved. */
struct pair {
    int product, left;
} pairs[SIZE][SIZE];

static long plain(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            left[row][column] = row + column;
            right[row][column] = row - column;
        }
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            for (int step = 0; step < SIZE; step++)
                product[row][column] += left[row][step] * right[step][column];
    return product[1][2];
}

static void add_tile_product(int down, int across, int along)
{
    for (int row = 0; row < TILE; row++)
        for (int column = 0; column < TILE; column++)
            for (int step = 0; step < TILE; step++)
                product[down * TILE + row][across * TILE + column] +=
                    left_tiles[down][along][row][step] * right_tiles[along][across][step][column];
}

static long tiled(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            left_tiles[row / TILE][column / TILE][row % TILE][column % TILE] = row + column;
            right_tiles[row / TILE][column / TILE][row % TILE][column % TILE] = row - column;
        }
    for (int down = 0; down < TILES; down++)
        for (int across = 0; across < TILES; across++)
            for (int along = 0; along < TILES; along++)
                add_tile_product(down, across, along);
    return product[1][2];
}

static long paired(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            pairs[row][column].left = row + column;
            right[row][column] = row - column;
        }
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            for (int step = 0; step < SIZE; step++)
                pairs[row][column].product += pairs[row][step].left * right[step][column];
    return pairs[1][2].product;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        long (*multiply)(void);
    } layouts[] = {{"plain", plain}, {"tiled", tiled}, {"paired", paired}};
    for (size_t i = 0; argc == 2 && i < sizeof layouts / sizeof *layouts; i++)
        if (!strcmp(argv[1], layouts[i].name))
            return printf("%ld\n", layouts[i].multiply()) < 0;
    fputs("usage: matrix plain|tiled|paired\n", stderr);
    return 2;
}
