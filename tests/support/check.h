/* Assertions, strings and files for tests. Whatever goes wrong in a helper fails the test. */
#pragma once

#include <stdarg.h>
#include <stdnoreturn.h>

#include "base/buffer.h"

/* How long any wait lasts before it fails the test. No passing test comes near it. */
enum {
	PATIENCE_MS = 30000,
};

noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
#define CHECK(condition) \
	((condition) ? (void)0 : fail("%s:%d: %s (errno: %m)", __FILE__, __LINE__, #condition))
void check_equal(const char *actual, const char *expected);
void check_contains(const char *actual, const char *part);
void check_lacks(const char *actual, const char *part);
/* Names the row of a table, for the message of any later failure. */
void in_case(const char *format, ...) PRINTF_LIKE(1, 2);

/* Every string that a helper returns lasts until the test ends, and is never freed by its caller.
 */
const char *text(const char *format, ...) PRINTF_LIKE(1, 2);
const char *vtext(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* A lasting copy, with a NUL after it. */
struct span keep(struct span bytes);
/* The same, made of the buffer's own memory, which the caller gives up. */
struct span keep_buffer(struct buffer *buffer);
const char *printable(struct span bytes);
const char *repeated(const char *part, size_t times);
/* Turns each ' into ", so that JSON can be written without backslashes. */
const char *json(const char *single_quoted);
size_t count_occurrences(const char *whole, const char *part);

/* In a function whose last named parameter is `format`, sets `result` to the formatted text. */
#define FORMAT_ARGUMENTS(result, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		(result) = vtext(format, arguments); \
		va_end(arguments); \
	} while (0)

/* `for (EACH(row, table))` points `row` at each row of an array in turn. */
#define EACH(row, table) \
	const __typeof__((table)[0]) *(row) = (table); \
	(row) < (table) + COUNT_OF(table); \
	(row)++

void write_file(const char *path, const char *content);
/* Gives "" for a file that does not exist. */
const char *read_file(const char *path);
bool file_exists(const char *path);

/*
 * For polling: `for (int waited = 0; !condition;) keep_waiting(&waited, "the condition");`
 * Pauses briefly, and fails the test once the pauses add up to PATIENCE_MS.
 */
void keep_waiting(int *waited_ms, const char *what);
/* Waits until the file holds `part`, and returns all of it. */
const char *await_file(const char *path, const char *part);
