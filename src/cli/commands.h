/* The commands of sect, each in a folder of its own. argv[0] is the command's name, and the result
 * is the exit status. main.c lists them, and checks afterwards that their output was written. */
#pragma once

int record_command(int argc, char **argv);
int report_command(int argc, char **argv);
int timeline_command(int argc, char **argv);
int top_command(int argc, char **argv);
int annotate_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int export_command(int argc, char **argv);
int pack_command(int argc, char **argv);
int summary_command(int argc, char **argv);
int observe_command(int argc, char **argv);
int trace_command(int argc, char **argv);
int view_command(int argc, char **argv);
int doctor_command(int argc, char **argv);
int events_command(int argc, char **argv);
