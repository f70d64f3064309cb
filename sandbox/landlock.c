/*
 * A read-only mount does not stop a write to a FIFO, a connection to a socket, or the reopening of
 * an inherited descriptor through /proc/self/fd. Landlock does.
 */
#include "sandbox/landlock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/report.h"
#include "sandbox/files/mount.h"

/* The kernel's values, which the headers of older distributions lack. */
enum {
	RIGHT_REFER = 1 << 13,
	RIGHT_TRUNCATE = 1 << 14,
	RIGHT_RESOLVE_UNIX = 1 << 16, /* concerns only sockets that were made outside the layer */
	SCOPE_SIGNAL = 1 << 1,
};

struct ruleset_attributes {
	uint64_t file_rights, network_rights, scopes;
};

enum {
	/* The rest can be granted on folders only. */
	RIGHTS_ON_FILES = LANDLOCK_ACCESS_FS_WRITE_FILE | RIGHT_TRUNCATE | RIGHT_RESOLVE_UNIX,
	RIGHTS_TO_CHANGE = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
	    LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
	    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
	    LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
	    LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM | RIGHT_REFER,
};

int
landlock_abi(void)
{
	const long abi =
	    syscall(SYS_landlock_create_ruleset, NULL, 0UL, LANDLOCK_CREATE_RULESET_VERSION);

	return abi > 0 ? (int)abi : 0;
}

static bool
grant(int ruleset, int fd, uint64_t rights)
{
	struct stat file;

	if (fstat(fd, &file) != 0)
		return false;

	const struct landlock_path_beneath_attr rule = {
		.allowed_access = S_ISDIR(file.st_mode) ? rights : rights & RIGHTS_ON_FILES,
		.parent_fd = fd,
	};
	return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0U) == 0;
}

/* A path that has gone, or has come to lead through a link, opens nothing. */
static void
grant_path(int ruleset, const char *path, uint64_t rights)
{
	const int fd = open_real(AT_FDCWD, path, O_PATH);

	if (fd < 0)
		return;
	if (!grant(ruleset, fd, rights))
		fatal("cannot add a Landlock rule for %s: %m", path);
	close(fd);
}

static void
grant_paths(int ruleset, const struct buffer *paths, uint64_t rights)
{
	for (EACH_ITEM(char *, path, paths))
		grant_path(ruleset, *path, rights);
}

static bool
is_inherited_for_writing(int fd)
{
	return fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* Lets /dev/stdout and its like be opened. Pipes and sockets need no rule, and give EBADFD. */
static void
grant_inherited(int ruleset, uint64_t rights)
{
	DIR *const listing = opendir("/proc/self/fd");

	if (listing == NULL)
		fatal("cannot list /proc/self/fd: %m");
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		uint64_t fd;
		if (span_to_number(span_of(entry->d_name), INT_MAX, &fd) &&
		    is_inherited_for_writing((int)fd) && !grant(ruleset, (int)fd, rights) &&
		    errno != EBADFD)
			fatal("cannot add a Landlock rule for descriptor %s: %m", entry->d_name);
	}
	closedir(listing);
}

static uint64_t
write_rights(const struct isolation *isolation)
{
	if (!isolation->landlock_writes)
		return isolation->landlock_sockets ? RIGHT_REFER : 0;
	if (isolation->landlock_abi < LANDLOCK_ABI_TRUNCATE)
		return RIGHTS_TO_CHANGE;
	return RIGHTS_TO_CHANGE | RIGHT_TRUNCATE;
}

void
landlock_confine(const struct isolation *isolation)
{
	const uint64_t writing = write_rights(isolation);
	const struct ruleset_attributes handled = {
		.file_rights = writing | (isolation->landlock_sockets ? RIGHT_RESOLVE_UNIX : 0),
		.scopes = isolation->landlock_signals ? SCOPE_SIGNAL : 0,
	};

	if (handled.file_rights == 0 && handled.scopes == 0)
		return;

	const int ruleset =
	    (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0U);
	if (ruleset < 0)
		fatal("cannot create a Landlock ruleset: %m");
	if (isolation->landlock_writes) {
		grant_paths(ruleset, &isolation->boundary->write_roots, writing);
		grant_path(ruleset, "/proc", writing);
		grant_inherited(ruleset, writing);
	} else if (writing != 0) {
		grant_path(ruleset, "/", writing);
	}
	if (isolation->landlock_sockets)
		grant_paths(ruleset, &isolation->boundary->sockets, RIGHT_RESOLVE_UNIX);
	if (syscall(SYS_landlock_restrict_self, ruleset, 0U) != 0)
		fatal("cannot enforce the Landlock rules: %m");
	close(ruleset);
}
