/* The commands of sect-mem, one file each, as in cli/commands.h. */
#pragma once

int mem_report_command(int argc, char **argv);
int mem_reuse_command(int argc, char **argv);
int mem_sharing_command(int argc, char **argv);
int mem_conflicts_command(int argc, char **argv);
int mem_what_if_command(int argc, char **argv);
int mem_dump_command(int argc, char **argv);
