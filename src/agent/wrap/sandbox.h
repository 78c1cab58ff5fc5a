/* The ways to install a seccomp filter. The agent gives up what one would kill for, beforehand. */
#pragma once

/* The system call seccomp(), for the wrapper of syscall(). */
long wrap_seccomp(long operation, long flags, long program);
