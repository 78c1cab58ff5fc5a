/* The C library's own syscall(). The agent's hides its signal handlers and its signal stack. */
#pragma once

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/syscall.h>

#define real_syscall ((long (*)(long, ...))dlsym(dlopen(LIBC_SO, RTLD_LAZY), "syscall"))
