/* The process that becomes the user's command. */
#pragma once

#include "sandbox/broker/broker.h"
#include "sandbox/job.h"
#include "sandbox/sandbox.h"

struct command {
	pid_t pid;
	int gate; /* -1 once released */
};

/* The process confines itself, and then waits for command_release. Failure is fatal. */
void command_start(struct command *command, const struct launch *launch, struct job *job,
    const struct isolation *isolation, const struct broker *broker);
void command_release(struct command *command);
