#include "sandbox/files/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/report.h"

int
open_real(int folder, const char *path, int flags)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_NOFOLLOW | O_CLOEXEC),
		.resolve = RESOLVE_NO_SYMLINKS,
	};

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

static int
close_keeping_errno(int fd)
{
	const int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
	return -1;
}

int
mount_copy(int folder, const char *name, unsigned set_attributes, unsigned clear_attributes)
{
	struct mount_attr attributes = { .attr_set = set_attributes, .attr_clr = clear_attributes };
	const int copy = open_tree(folder, name,
	    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH |
		AT_SYMLINK_NOFOLLOW);

	if (copy >= 0 && (set_attributes | clear_attributes) != 0 &&
	    mount_setattr(
		copy, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof(attributes)) != 0)
		return close_keeping_errno(copy);
	return copy;
}

int
mount_new(const char *type, const char *const options[], unsigned attributes)
{
	const int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;
	for (; options[0] != NULL; options += 2)
		if (fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1], 0) != 0)
			return close_keeping_errno(context);

	const int mount = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
	    ? fsmount(context, FSMOUNT_CLOEXEC, attributes)
	    : -1;
	close_keeping_errno(context);
	return mount;
}

bool
mount_attach(int mount, int folder, const char *name)
{
	return mount >= 0 &&
	    move_mount(
		mount, "", folder, name, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool
mount_give(int mount, int folder, const char *name)
{
	const bool attached = mount_attach(mount, folder, name);

	close_keeping_errno(mount);
	return attached;
}

bool
is_absent(int error)
{
	return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG;
}

void
fail_on(const struct node *node, const char *what)
{
	fatal("%s%s%s %s: %m%s", node->rule != NULL ? node->rule : "",
	    node->rule != NULL ? ": " : "", what, node->path,
	    errno == ENOSPC ? " (or a limit: see the sysctls fs.mount-max and fs.inotify)" : "");
}
