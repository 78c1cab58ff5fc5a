/* The commands of sect-synth, one file each, as in cli/commands.h. */
#pragma once

int synth_fit_command(int argc, char **argv);
int synth_run_command(int argc, char **argv);
int synth_emit_command(int argc, char **argv);
int synth_compare_command(int argc, char **argv);
int synth_monitor_command(int argc, char **argv);
