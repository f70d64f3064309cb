/*
 * Weir stays in the process group that it was given. The command gets a group of its own, and the
 * terminal with it, unless other processes of the job may need that terminal as well: the pager in
 * `weir run -- cmd | less`, or a script that calls weir. A terminal serves one group at a time, so
 * then the command stays in weir's group, where it would be without weir.
 */
#include "sandbox/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/report.h"
#include "sandbox/sandbox.h"

static bool
is_whole_job(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat stream;
		if (fstat(fd, &stream) == 0 &&
		    (S_ISFIFO(stream.st_mode) || S_ISSOCK(stream.st_mode)))
			return false;
	}
	return getpgrp() == getpid();
}

void
job_prepare(struct job *job)
{
	job->terminal = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	job->own_group = job->terminal < 0 || is_whole_job();
	job->wants_terminal = job->own_group;
	/* While SIGCHLD is ignored, no status can be collected. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &job->on_child);
}

int
job_capture_signals(struct job *job)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &job->mask);

	const int fd = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0)
		fatal("cannot watch for signals: %m");
	return fd;
}

void
job_restore_signals(const struct job *job)
{
	sigaction(SIGCHLD, &job->on_child, NULL);
	sigprocmask(SIG_SETMASK, &job->mask, NULL);
}

static bool
has_terminal(const struct job *job, pid_t group)
{
	return job->terminal >= 0 && tcgetpgrp(job->terminal) == group;
}

void
job_continued(struct job *job)
{
	const pid_t group = getpgid(job->command);

	if (job->wants_terminal && has_terminal(job, getpgrp()))
		tcsetpgrp(job->terminal, group);
	job->in_foreground = has_terminal(job, getpgrp()) || has_terminal(job, group);
}

void
job_adopt(struct job *job, pid_t command)
{
	job->command = command;
	if (job->own_group && setpgid(command, command) != 0)
		fatal("cannot give the command a process group: %m");
	job_continued(job);
	job->modes_saved =
	    job->own_group && job->in_foreground && tcgetattr(job->terminal, &job->modes) == 0;
}

/* Lets a signal have its default effect on weir. */
static void
suffer(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

static bool
was_continued(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

static void
resume_group(struct job *job, pid_t group)
{
	job_continued(job);
	killpg(group, SIGCONT);
}

void
job_stopped(struct job *job, int signal)
{
	const pid_t group = getpgid(job->command);
	const bool apart = group != getpgrp();

	/* With no job control, whoever stopped the command will continue it and not think of us. */
	if (signal == SIGSTOP && job->terminal < 0)
		return;
	/* A shell's `fg` gives the terminal to a running job without a signal. */
	if (apart && (signal == SIGTTIN || signal == SIGTTOU) && has_terminal(job, getpgrp())) {
		job->wants_terminal = true;
		resume_group(job, group);
		return;
	}
	if (apart && has_terminal(job, group)) {
		job->wants_terminal = true;
		tcsetpgrp(job->terminal, getpgrp());
	}
	if (!was_continued())
		suffer(signal);
	/* An orphaned group, with no shell to continue it, is not stopped. Nor is the command. */
	if (apart && signal == SIGTSTP && !was_continued())
		resume_group(job, group);
}

void
job_ended(struct job *job, int wait_status)
{
	if (job->terminal < 0 || !job->in_foreground)
		return;

	const pid_t holder = tcgetpgrp(job->terminal);
	if (holder <= 0 || killpg(holder, 0) == 0 || errno != ESRCH)
		return;
	tcsetpgrp(job->terminal, getpgrp());
	/* A shell does this after a job that was killed, but it will see weir exit. */
	if (WIFSIGNALED(wait_status) && job->modes_saved)
		tcsetattr(job->terminal, TCSANOW, &job->modes);
}

int
job_exit_status(const struct job *job, int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	/* A shell shows 130 either way, but only a death by SIGINT ends its loop or script. */
	if (WTERMSIG(wait_status) == SIGINT && has_terminal(job, getpgrp()) &&
	    getsid(0) != getpid())
		suffer(SIGINT);
	return STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}
