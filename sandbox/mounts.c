#include "sandbox/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "base/report.h"

/*
 * Our files are written on a tmpfs that is mounted here. The fresh /proc then buries it, which
 * leaves nothing on the host and needs no unmount.
 */
#define STAGING "/proc"

enum {
	NSSWITCH_MAX_BYTES = 1 << 20,
	PLAIN_MOUNT = MS_NOSUID | MS_NODEV | MS_NOEXEC,
};

/*
 * Mounts on the name itself, even if that is a link, so it does not matter where the link leads.
 * An absent name is left so: the resolver's defaults are DNS, at 127.0.0.1.
 */
static void
cover(const char *target, const char *staged)
{
	const int tree = open_tree(AT_FDCWD, staged, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	if (tree < 0 ||
	    (move_mount(tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH) != 0 &&
		errno != ENOENT))
		fatal("cannot mount the sandbox's own %s: %m", target);
	close(tree);
}

/* Frees content. */
static void
replace_file(const char *target, const char *staged, struct buffer content)
{
	const int fd = open(staged, O_WRONLY | O_CREAT | O_CLOEXEC, 0);

	if (fd < 0 || content.failed || fchmod(fd, 0644) != 0 ||
	    !write_all(fd, buffer_span(&content)))
		fatal("cannot write the sandbox's own %s: %m", target);
	close(fd);
	buffer_free(&content);
	cover(target, staged);
}

static struct buffer
resolver_file(void)
{
	struct buffer file = { 0 };

	/* Without a search line, the domain of the host's name would be searched. */
	buffer_add(&file, SPAN("nameserver 127.0.0.1\nsearch .\n"));
	return file;
}

/* The host's own file may give addresses that capture could not map back to their names. */
static struct buffer
hosts_file(void)
{
	struct buffer file = { 0 };
	char name[HOST_NAME_MAX + 1];
	struct host host;

	buffer_add(&file, SPAN("127.0.0.1 localhost\n::1 localhost\n"));
	if (gethostname(name, sizeof(name)) == 0 && host_parse(span_of(name), &host))
		buffer_printf(&file, "127.0.0.1 %s\n", host.text);
	return file;
}

/* Keeps the host's other databases. Its modules for hosts may ask a daemon outside. */
static struct buffer
nsswitch_file(const char *path)
{
	struct buffer original = { 0 }, file = { 0 };
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		if (!buffer_read_all(&original, fd, NSSWITCH_MAX_BYTES))
			fatal("cannot read %s: %m", path);
		close(fd);
	}
	for (struct span rest = buffer_span(&original), line; take_item(&rest, '\n', &line);) {
		struct span words = span_trim(line);
		if (!span_equal_nocase(take_before_any(&words, ": \t"), SPAN("hosts")))
			buffer_printf(&file, "%.*s\n", SPAN_ARGS(line));
	}
	buffer_add(&file, SPAN("hosts: files dns\n"));
	buffer_free(&original);
	return file;
}

/* The C library asks nscd before it reads any of our files. */
static void
hide_nscd(void)
{
	static const char folder[] = "/var/run/nscd/";

	if (access(folder, X_OK) == 0 &&
	    mount("weir", folder, "tmpfs", PLAIN_MOUNT | MS_RDONLY, NULL) != 0)
		fatal("cannot hide %s: %m", folder);
}

void
mounts_redirect_name_service(void)
{
	static const char nsswitch[] = "/etc/nsswitch.conf";

	if (mount("weir", STAGING, "tmpfs", PLAIN_MOUNT, NULL) != 0)
		fatal("cannot mount a tmpfs: %m; a security module must let weir mount in its user "
		      "namespace (in Docker, pass --security-opt apparmor=unconfined)");
	replace_file("/etc/resolv.conf", STAGING "/resolv.conf", resolver_file());
	replace_file("/etc/hosts", STAGING "/hosts", hosts_file());
	replace_file(nsswitch, STAGING "/nsswitch.conf", nsswitch_file(nsswitch));
	if (mount(NULL, STAGING, NULL, MS_REMOUNT | MS_RDONLY | PLAIN_MOUNT, NULL) != 0)
		fatal("cannot make the sandbox's own files read-only: %m");
	hide_nscd();
}

void
mounts_fresh_proc(void)
{
	if (mount("proc", "/proc", "proc", PLAIN_MOUNT, NULL) != 0)
		fatal("cannot mount a fresh /proc: %m. The kernel refuses one while parts of /proc "
		      "are masked, as in a container; in Docker, pass --security-opt "
		      "systempaths=unconfined");
}
