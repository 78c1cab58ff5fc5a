#include "session/run_note.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

static int open_note(const char *directory, const char *name, int flags)
{
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int file = openat(folder, name, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    close(folder);
    return file;
}

void run_note_write(const char *directory, const char *name, const char *line)
{
    int file = open_note(directory, name, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0)
        return;
    /* On a full disk the run's own files are cut short too, and readers say that. */
    (void)!(write(file, line, strlen(line)) > 0 && write(file, "\n", 1) > 0);
    close(file);
}

void run_note_write_status(const char *directory, int wait_status)
{
    if (!wait_status)
        return;
    run_note note;
    text line = TEXT_IN(note.line);
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
    text_add_decimal(&line, (uint64_t)status, 0);
    run_note_write(directory, RUN_NOTE_STATUS, note.line);
}

run_note run_note_read(const char *directory, const char *name)
{
    run_note note = {""};
    int file = open_note(directory, name, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return note;
    if (read(file, note.line, sizeof note.line - 1) > 0)
        note.line[strcspn(note.line, "\n")] = '\0';
    close(file);
    return note;
}
