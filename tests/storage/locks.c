/* Preloaded, this gives a process the locks of a network mount.

   With HOST=n its locks are real, but lie on bytes of that host's own, so that processes of
   other hosts do not see them. With LOCK_ERRNO every lock fails.
   With STOP_AT_WRITE=n the process stops itself before its nth write to run.db. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

int on_fcntl(int fd, int command, void *argument) __asm__("fcntl64");
int on_fcntl(int fd, int command, void *argument) {
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl64");
    if (command != F_SETLK && command != F_SETLKW && command != F_GETLK)
        return real(fd, command, argument);
    if (setting("LOCK_ERRNO")) {
        errno = setting("LOCK_ERRNO");
        return -1;
    }
    struct flock *lock = argument;
    if (lock->l_len) lock->l_start += 4096 * setting("HOST");
    return real(fd, command, lock);
}

/* Which of the two names SQLite calls depends on the C library that it was built with. */
int on_older_fcntl(int fd, int command, void *argument) __asm__("fcntl");
int on_older_fcntl(int fd, int command, void *argument) { return on_fcntl(fd, command, argument); }

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
    static long n_writes;
    ssize_t (*real)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    if (setting("STOP_AT_WRITE")) {
        char link[32], path[4096] = "";
        sprintf(link, "/proc/self/fd/%d", fd);
        ssize_t n = readlink(link, path, sizeof path - 1);
        if (n > 6 && !strcmp(path + n - 6, "run.db") && ++n_writes == setting("STOP_AT_WRITE"))
            raise(SIGSTOP);
    }
    return real(fd, data, size, offset);
}
