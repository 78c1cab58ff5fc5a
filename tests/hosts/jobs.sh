#!/bin/bash
# Pipelines, subshells, jobs and traps, among them one for the signal that the agent uses.
trap 'echo exit trap' EXIT
trap 'echo user signal' USR1
trap 'echo urgent signal' URG

sum=0
for ((i = 0; i < 60000; i++)); do
    sum=$(((sum * 31 + i) % 1000003))
done
echo "$sum"
kill -USR1 $$
kill -URG $$

seq 2000 | sort -r | tail -n 1
yes | head -n 1
echo "${PIPESTATUS[*]}"
(
    trap 'echo subshell trap' EXIT
    exit 4
)
echo "$? $(echo nested | (tr '[:lower:]' '[:upper:]'))"
cat <(echo substituted)
(exit 5) &
wait $!
echo $?
trap -p URG
exit 3
