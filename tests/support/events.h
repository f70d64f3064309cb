/*
 * The event log at $LOG. `members` is the inside of a JSON object in which ' stands for ", such as
 * "'verdict': 'deny', 'port': 80". An event matches if it has all of those members.
 * Every line that is read must be a JSON object with the members that all events have.
 */
#pragma once

#include "base/macros.h"

/* Waits for a matching event, and returns its line. */
const char *await_event(const char *members, ...) PRINTF_LIKE(1, 2);
/* The matching events so far. The log is complete only once weir has ended. */
size_t count_events(const char *members, ...) PRINTF_LIKE(1, 2);
/* A number in an event's line. */
long event_number(const char *line, const char *name);
