#include "sandbox/broker/signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/span.h"
#include "sandbox/broker/powers.h"
#include "sandbox/broker/task.h"

/*
 * Only the processes of our user namespace and those below it show us their namespaces. Of these,
 * weir's own are in our PID namespace, but for init.
 */
static bool
is_in_sandbox(pid_t process)
{
	struct stat own, other;
	struct task_status status;

	powers_raise();
	const int fd = task_open(process, "ns/pid", O_PATH);
	powers_lower();
	if (fd < 0)
		return false;

	const bool apart = fstat(fd, &other) == 0 &&
	    fstatat(tasks_folder(), "self/ns/pid", &own, 0) == 0 && own.st_ino != other.st_ino;
	close(fd);
	return apart && task_read_status(process, &status) && !status.is_init;
}

static void
signal_if_member(pid_t process, pid_t group, int signal)
{
	const int pidfd = getpgid(process) == group ? pidfd_open(process, 0) : -1;

	if (pidfd < 0)
		return;
	if (is_in_sandbox(process))
		pidfd_send_signal(pidfd, signal, NULL, 0);
	close(pidfd);
}

static bool
signal_members(pid_t group, pid_t except, int signal)
{
	const int fd = openat(tasks_folder(), ".", O_RDONLY | O_CLOEXEC);
	DIR *const listing = fd >= 0 ? fdopendir(fd) : NULL;

	if (listing == NULL) {
		close(fd);
		return false;
	}
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		uint64_t process;
		if (span_to_number(span_of(entry->d_name), INT_MAX, &process) &&
		    (pid_t)process != except)
			signal_if_member((pid_t)process, group, signal);
	}
	closedir(listing);
	return true;
}

/* After a handler or a stop, a call that has no answer yet would start over. */
static bool
would_restart(const struct task_status *status, int signal)
{
	return (status->caught & signal_bit(signal)) != 0 || signal == SIGSTOP ||
	    signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

int
serve_group_kill(const struct caller *caller, pid_t shared_group)
{
	const int signal = caller_int(caller, 1);
	struct task_status status;

	if (!task_read_status(caller_thread(caller), &status))
		return errno;
	/* Who has left the group cannot return, since it has no number inside. */
	if (signal <= 0 || signal >= NSIG || getpgid(status.process) != shared_group)
		return ANSWER_PROCEED;

	const int pidfd = pidfd_open(status.process, 0);
	if (pidfd < 0)
		return errno;

	const bool answers_first = would_restart(&status, signal);
	int answer = EAGAIN;
	if (caller_is_waiting(caller) && signal_members(shared_group, status.process, signal)) {
		if (answers_first)
			caller_answer(caller, 0);
		pidfd_send_signal(pidfd, signal, NULL, 0);
		answer = answers_first ? ANSWER_GIVEN : 0;
	}
	close(pidfd);
	return answer;
}

/* Without an owner, a terminal sends its signal, which F_SETSIG chooses, to the foreground group.
 */
static bool
ensure_owner(const struct caller *caller, int fd)
{
	struct task_status status;

	/* A terminal that has been hung up fails isatty, but no longer sends signals either. */
	if (!isatty(fd) || fcntl(fd, F_GETOWN) != 0)
		return true;
	return task_read_status(caller_thread(caller), &status) && caller_is_waiting(caller) &&
	    fcntl(fd, F_SETOWN, status.process) == 0;
}

static bool
set_async(const struct caller *caller, int fd)
{
	int enable;

	if (caller->call.data.nr == SYS_fcntl)
		return fcntl(fd, F_SETFL, caller_int(caller, 2)) == 0;
	return caller_read(caller, 2, &enable, sizeof(enable)) && ioctl(fd, FIOASYNC, &enable) == 0;
}

int
serve_async(const struct caller *caller)
{
	const int fd = caller_copy_descriptor(caller, caller_int(caller, 0));

	if (fd < 0)
		return errno;

	const int answer = ensure_owner(caller, fd) && set_async(caller, fd) ? 0 : errno;
	close(fd);
	return answer;
}
