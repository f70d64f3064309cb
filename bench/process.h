/* Child processes, each the leader of a process group, and what a whole group has used. */
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>
#include <sys/types.h>

/* Pins this process to one of the cores that it may use, and returns another. */
size_t share_out_cores(void);
void pin_to_core(size_t core);
/* Undoes share_out_cores. */
void use_all_cores(void);

/* Like fork, but a failure is fatal, and the child dies with this process. */
pid_t process_fork(void);
/* Like execvp, but a failure is fatal. */
noreturn void execute(const char *const argv[]);
/* Executes a program in a child, and returns whether it succeeded. */
bool process_run(const char *const argv[]);
bool process_has_exited(pid_t leader);
/* Kills the group and reaps it. */
void process_stop(pid_t leader);

/* User plus system time, with that of threads that have ended. */
double group_cpu_seconds(pid_t leader);
double group_resident_kib(pid_t leader);
/* A process and its descendants in any group, except those that run the program named. */
double family_resident_kib(pid_t ancestor, const char *except);
