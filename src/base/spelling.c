#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

/* Longer than any flag or key. It bounds the table of edit distances, which is on the stack. */
enum { MAX_LENGTH = 32 };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many insertions, deletions, substitutions and swaps of neighbours turn `a` into `b`. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned edits[MAX_LENGTH + 1][MAX_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            unsigned fewest = (unsigned)(i + j);
            if (i && j) {
                fewest = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                fewest = MIN(fewest, edits[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                fewest = MIN(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = fewest;
        }
    }
    return edits[a_length][b_length];
}

void spelling_offer(spelling *guess, const char *candidate)
{
    size_t typed_length = strlen(guess->typed), length = strlen(candidate);
    if (typed_length > MAX_LENGTH || length > MAX_LENGTH)
        return;
    bool abbreviates = typed_length > 1 && !strncasecmp(guess->typed, candidate, typed_length);
    unsigned distance =
        abbreviates ? 1 : edit_distance(guess->typed, typed_length, candidate, length);
    if (distance <= (length + 1) / 3 && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}
