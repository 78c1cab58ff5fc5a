/* MiniDebugInfo: the section .gnu_debugdata, in which Fedora and RHEL keep an xz-compressed ELF
 * file with the symbols of the functions that a binary does not export. */
#pragma once

#include "symbols/elf_file.h"

/* That inner file, or NULL. Damage marks `outer`. */
elf_file *mini_debug_info_open(elf_file *outer);
