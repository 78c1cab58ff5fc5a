/* The commands of sect-paths, as in cli/commands.h. */
#pragma once

int paths_hot_command(int argc, char **argv);
int paths_longest_command(int argc, char **argv);
int paths_repeats_command(int argc, char **argv);
int paths_cache_command(int argc, char **argv);
int paths_find_command(int argc, char **argv);
