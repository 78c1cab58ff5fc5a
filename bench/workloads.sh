# shellcheck shell=sh
# Real programs to profile, each for about a second. prepare_NAME writes the input into the current
# directory, and run_NAME [LAUNCHER...] runs the program on it. $INPUT_SIZE may give its length.

prepare_bzip2() {
    awk -v lines="${INPUT_SIZE:-1000000}" 'BEGIN { for (i = 0; i < lines; i++) print i * i % 99991, i % 977 }' >numbers.txt
}

run_bzip2() {
    "$@" bzip2 -9 --stdout numbers.txt
}

prepare_sqlite3() {
    cat >queries.sql <<SQL
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${INPUT_SIZE:-300000})
    SELECT i AS id, i * 7919 % 10007 AS bucket, printf('name %d', i * i % 99991) AS name FROM n;
CREATE INDEX by_name ON t(name);
SELECT bucket, count(DISTINCT name) FROM t GROUP BY bucket ORDER BY 2 DESC LIMIT 3;
SELECT count(*) FROM t AS a JOIN t AS b ON a.name = b.name WHERE a.bucket < 1000;
SQL
}

run_sqlite3() {
    "$@" sqlite3 :memory: '.read queries.sql'
}

# A tenth of those two inputs, for tracing, which takes some twenty times as long as the program.
prepare_small_inputs() {
    prepare_bzip2
    truncate --size 900000 numbers.txt
    prepare_sqlite3
    sed -i 's/i < 300000/i < 30000/' queries.sql
}

prepare_cc1plus() {
    g++ -E -x c++ -o program.ii - <<CXX
#include <algorithm>
#include <map>
#include <sstream>
#include <vector>
std::vector<std::string> by_count(std::istringstream in)
{
    std::map<std::string, int> counts;
    std::vector<std::string> words;
    for (std::string word; in >> word;)
        if (!counts[word]++)
            words.push_back(word);
    std::stable_sort(words.begin(), words.end(), [&](auto a, auto b) { return counts[a] > counts[b]; });
    return words;
}
CXX
}

run_cc1plus() {
    "$@" "$(g++ -print-prog-name=cc1plus)" -quiet -fpreprocessed -O2 program.ii -o program.s
}

prepare_cc1() {
    for index in $(seq "${INPUT_SIZE:-60}"); do
        cat <<C
long sum_$index(const int *values, int rows, int columns, long *counts)
{
    long sum = 0;
    for (int row = 0; row < rows; row++)
        for (int column = $((index % 3)); column < columns; column++) {
            int value = values[row * columns + column];
            if (value % $((index + 2)))
                sum += value / $((index + 4));
            else
                counts[value & $index]++;
        }
    return sum;
}
C
    done >functions.i
}

run_cc1() {
    "$@" "$(gcc -print-prog-name=cc1)" -quiet -fpreprocessed -O2 functions.i -o functions.s
}

prepare_phases() {
    echo "${INPUT_SIZE:-40}" >phases.length
}

run_phases() {
    "$@" "$PROGRAMS/phases" "$(cat phases.length)"
}

prepare_threads() {
    :
}

run_threads() {
    "$@" "$PROGRAMS/deep_threads" 4 6000
}

# sample_count RECORDING
sample_count() {
    sect report "$1" --by process --json | grep -o '"samples": *[0-9]*' | awk -F ': *' 'NR == 1 { print $2 }'
}

prepare_lua() {
    cat >words.lua <<LUA
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
local counts, words = {}, {}
for i = 1, ${INPUT_SIZE:-90000} do
    local word = string.format("word %d", i * i % 19997)
    if not counts[word] then words[#words + 1] = word end
    counts[word] = (counts[word] or 0) + fibonacci(i % 8)
end
table.sort(words, function(a, b) return counts[a] > counts[b] end)
print(#words, counts[words[1]])
LUA
}

run_lua() {
    "$@" lua5.4 words.lua
}
