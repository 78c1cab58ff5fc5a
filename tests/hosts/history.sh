#!/bin/sh
# Commits, packs in threads, clones through a pipe between git's own processes, and checks.
set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.org GIT_AUTHOR_DATE='1000000000 +0000'
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.org
export GIT_COMMITTER_DATE="$GIT_AUTHOR_DATE"

git init --quiet --initial-branch=main origin
for step in 1 2 3; do
    seq "$step" "$step" 400000 >origin/numbers
    git -C origin add numbers
    git -C origin commit --quiet --message "Count by $step"
done
git -C origin -c pack.threads=2 gc --quiet
git clone --quiet --no-local origin copy
git -C copy fsck
git -C copy log --format='%H %s'
