#pragma once

/*
 * Moves the caller into new user, network, mount and IPC namespaces, with its own ids and every
 * capability there, and its later children into a new PID namespace. Failure is fatal.
 */
void namespaces_enter(void);
