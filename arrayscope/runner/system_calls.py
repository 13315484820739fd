"""The system calls that confined code may make; any other fails with EPERM."""

import errno
import mmap
import os
from contextlib import suppress

_HARMLESS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    brk munmap mremap mprotect madvise membarrier get_mempolicy
    futex futex_waitv set_robust_list set_tid_address rseq restart_syscall exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack pause
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times
    alarm setitimer getitimer getrusage getrlimit getrandom uname sysinfo
    getpid getppid gettid getuid geteuid getgid getegid getcpu
    sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max
""".split()  # noqa: SIM905
# Landlock decides which files these may touch.
_ON_FILES = """
    open openat stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir ftruncate fsync fdatasync unlink unlinkat rmdir
    rename renameat renameat2
""".split()  # noqa: SIM905

_CLONE_THREAD = 0x10000
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL and F_DUPFD_CLOEXEC. Others can aim SIGIO at a process.
_SAFE_FCNTL = (0, 1, 2, 3, 1030)
_OWNER_ALL = 0o700


def restrict() -> None:
    import termios

    import pyseccomp as seccomp

    def equals(index: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(index, seccomp.EQ, value)

    def masked(index: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)

    own_process = equals(0, os.getpid())
    allowed = [
        *((name,) for name in (*_HARMLESS, *_ON_FILES)),
        ("clone", masked(0, _CLONE_THREAD, _CLONE_THREAD)),
        # Shared anonymous memory would escape the data limit.
        ("mmap", masked(3, mmap.MAP_SHARED, 0)),
        ("mmap", masked(3, mmap.MAP_ANONYMOUS, 0)),
        # A folder that its owner cannot list could be neither measured nor removed.
        ("mkdir", masked(1, _OWNER_ALL, _OWNER_ALL)),
        ("mkdirat", masked(2, _OWNER_ALL, _OWNER_ALL)),
        ("kill", own_process),
        ("tgkill", own_process),
        ("prlimit64", equals(0, 0), equals(2, 0)),
        *(("prctl", equals(0, option)) for option in (_PR_SET_NAME, _PR_GET_NAME)),
        *(("fcntl", equals(1, command)) for command in _SAFE_FCNTL),
        *(("ioctl", equals(1, request)) for request in (termios.FIOCLEX, termios.FIONCLEX)),
    ]
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name, *conditions in allowed:
        with suppress(OSError, ValueError):  # Unknown to this architecture or libseccomp.
            rules.add_rule(seccomp.ALLOW, name, *conditions)
    # A filter cannot read clone3's flags; this answer makes the C library fall back to clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.load()
