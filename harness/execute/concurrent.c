#include "harness/execute/concurrent.h"

#include <fcntl.h>

/* Each holds a read lock on one byte of a file that all users can open and none writes. That leaves
 * nothing behind after a crash, and asking is one system call, which cannot disturb a timing. */
bool hb_concurrent_run_present(void) {
    enum { OUR_BYTE = 0x48455442 }; /* "HETB" */
    static int file = -1;
    struct flock lock = {.l_type = F_RDLCK, .l_start = OUR_BYTE, .l_len = 1};
    if (file < 0) {
        file = open("/proc/version", O_RDONLY | O_CLOEXEC);
    }
    if (file < 0 || fcntl(file, F_OFD_SETLK, &lock) != 0) {
        return false;
    }
    lock.l_type = F_WRLCK;
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
