#include "agent/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/guest/console.h"
#include "agent/guest/descriptor.h"
#include "agent/process.h"

writer process_writer;

static descriptor held;
static char path[PATH_MAX];

static descriptor_loan borrow_descriptor(void *unused)
{
    (void)unused;
    int number = descriptor_check(&held);
    if (number >= 0)
        return (descriptor_loan){number, false};
    number = (int)sys(openat, AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (number < 0)
        return (descriptor_loan){number, false};

    /* Another thread of the program may close a low number, so use the kept copy if there is one.
     */
    int kept = -ESTALE;
    if (descriptor_matches(&held, number) &&
        (!descriptor_keep(&held, number) || (kept = descriptor_check(&held)) < 0))
        return (descriptor_loan){number, true};
    sys(close, number);
    return (descriptor_loan){kept, false};
}

static void say_no_space(void *unused, int error)
{
    (void)unused;
    if (process_note(NOTE_NO_SPACE))
        console_say("the recording cannot grow (", strerrordesc_np(error),
                    "): samples are counted as lost until it can");
}

int store_create(const process_header *header)
{
    int number = process_file_create(process.run.directory, header, path);
    if (number < 0)
        return number;
    file_owner agent = {system_allocate, borrow_descriptor, say_no_space, NULL};
    int result = descriptor_identify(&held, number)
                     ? writer_start(&process_writer, &agent, number, header)
                     : -EIO;
    if (!result) {
        descriptor_keep(&held, number);
        process.header = process_writer.file.header;
    }
    sys(close, number);
    return result;
}

void store_note_if_out_of_reach(void)
{
    long file = sys(openat, AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (file >= 0) {
        sys(close, file);
        /* This ignores the capabilities that a process keeps from setuid() until its exec. */
        file = sys(faccessat, AT_FDCWD, path, R_OK | W_OK);
    }
    if (file == -EACCES || file == -EPERM || file == -EROFS)
        process_note(NOTE_DIRECTORY_DENIED);
    else if (file == -ENOENT || file == -ENOTDIR)
        process_note(NOTE_DIRECTORY_MISSING);
}

bool store_was_deleted(void)
{
    struct stat file = {0}, directory;
    return sys(fstat, descriptor_check(&held), &file) == 0 && file.st_nlink == 0 &&
           sys(newfstatat, AT_FDCWD, process.run.directory, &directory, 0) == -ENOENT;
}

void store_forget(void)
{
    descriptor_close(&held);
    writer_after_fork(&process_writer);
    process.header = NULL;
}

bool store_absorb_fault(void *address)
{
    /* A child made behind the C library's back has the writer, but not its mappings. */
    return process_is_current() && writer_absorb_fault(&process_writer, address);
}
