/* The command's place in job control: its process group, the terminal, stopping and resuming. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <termios.h>

struct job {
	pid_t command;
	int terminal;	     /* the controlling one, or -1 */
	bool own_group;	     /* the command starts as the leader of a new process group */
	bool wants_terminal; /* the command's group is to have it whenever weir's group does */
	bool in_foreground;  /* when weir last looked */
	bool modes_saved;
	struct termios modes;
	/* As weir inherited them. */
	sigset_t mask;
	struct sigaction on_child;
};

/* Call before starting any child. */
void job_prepare(struct job *job);
/* Blocks every signal, and returns a non-blocking signalfd for them. Failure is fatal. */
int job_capture_signals(struct job *job);
/* In the command's process: undoes the two calls above. */
void job_restore_signals(const struct job *job);
/* Call before the command executes. */
void job_adopt(struct job *job, pid_t command);

/* The command was stopped by this signal. Stops weir likewise, where a shell would expect it. */
void job_stopped(struct job *job, int signal);
/* Weir got SIGCONT. Call before passing that on. */
void job_continued(struct job *job);
/* The sandbox is empty. Takes back the terminal. */
void job_ended(struct job *job, int wait_status);
/* The status to exit with. After a Ctrl-C that killed the command, dies of SIGINT instead. */
int job_exit_status(const struct job *job, int wait_status);
