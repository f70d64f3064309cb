/* The command cannot reach other processes or the kernel's settings, and its own tools work. */
#include "tests/run/kernels.h"

#define NESTED "'allowNestedUserNamespaces': true"
#define WEAKER "'enableWeakerNestedSandbox': true"
/* Runs the words that follow with part of /proc masked, as in a container. */
#define IN_CONTAINER "unshare -rm sh -c 'mount --bind /dev/null /proc/version; exec \"$@\"' - "

static const char *const landlocked[] = { "this", "6.12", "6.1" };

SCENARIO(isolation, a_host_fifo_cannot_be_written)
{
	static const char write_both[] =
	    WEIR_ON "-c 'for f in own $T/fifo; do echo x 1<>$f && echo open || echo closed; done'";

	need_landlock(2);
	shell_ok("mkfifo own $T/fifo");
	for (EACH(kernel, landlocked))
		check_equal(shell_ok(write_both, *kernel), "open\nclosed\n");
	check_equal(shell_ok(write_both, "bare"), "open\nopen\n");
}

SCENARIO(isolation, landlock_leaves_ordinary_writes_alone)
{
	static const char work[] =
	    "-c 'mkdir a b; echo x >a/f; ln a/f b/g; python3 -c \"import os; "
	    "os.rename(*os.sys.argv[1:])\" a/f b/f; : >b/f; rm -r a b; echo sh >/proc/self/comm; "
	    "echo out >/dev/stdout; echo side >/dev/fd/5' 5>$T/side";

	for (EACH(kernel, landlocked)) {
		const struct result result = shell(WEIR_ON "%s", *kernel, work);
		check_equal(result.err, "");
		check_equal(result.out, "out\n");
		check_equal(read_file(world_path("side")), "side\n");
		check_equal(shell(WEIR_ON "--network-only %s", *kernel, work).err, "");
	}
}

ON_EACH_KERNEL(isolation, only_its_own_processes_can_be_signalled_or_traced)
{
	const struct process outside = start("exec sleep 100");

	shell_ok("kill -0 %d", outside.pid);
	check_status(shell(WEIR_ON "kill -0 %d", kernel, outside.pid), 1);
	check_contains(shell(WEIR_ON "strace -p %d", kernel, outside.pid).err, "No such process");
	check_contains(shell(WEIR_ON "strace -p 1", kernel).err, "not permitted");
	check_contains(shell(WEIR_ON "strace -fe trace=chdir sh -c '(cd /usr); :'", kernel).err,
	    "chdir(\"/usr\")");
	check_status(shell(WEIR_ON "timeout 0.01 sleep 100", kernel), 124);
}

SCENARIO(isolation, the_kernels_side_doors_are_closed)
{
	/* Every call has arguments that the kernel itself would reject. */
	static const char probe[] =
	    "import ctypes, errno, sys\n"
	    "libc, lib = ctypes.CDLL(None, use_errno=True), ctypes.CDLL('libseccomp.so.2')\n"
	    "for call in sys.argv[1:]:\n"
	    "    number = int(call) if call.isdigit() else "
	    "lib.seccomp_syscall_resolve_name(call.encode())\n"
	    "    libc.syscall(number, *[ctypes.c_long(-1)] * 6)\n"
	    "    print(errno.errorcode[ctypes.get_errno()])\n";
	static const char refused[] = "add_key keyctl request_key bpf perf_event_open userfaultfd "
				      "setns mount fsconfig mount_setattr unshare";

	write_file("probe.py", probe);
	check_equal(shell_ok("weir run python3 probe.py %s | uniq", refused), "EPERM\n");
	check_equal(shell_ok("weir run python3 probe.py clone3 467 468 469 | uniq"), "ENOSYS\n");
	check_equal(shell_ok("weir run python3 probe.py close"), "EBADF\n");
	check_lacks(shell_ok("python3 probe.py add_key keyctl setns unshare"), "EPERM");
	check_lacks(shell_ok("python3 probe.py clone3"), "ENOSYS");
}

ON_EACH_KERNEL(isolation, nested_namespaces_need_their_key)
{
	static const char *const commands[] = {
		"unshare -Urm mount -t tmpfs none /mnt",
		"bwrap --unshare-user --unshare-pid --ro-bind / / --tmpfs /mnt touch /mnt/x",
	};

	for (EACH(command, commands)) {
		write_settings("{}");
		check_status(shell(WEIR_ON "%s", kernel, *command), 1);
		write_settings("{" NESTED "}");
		const struct result result = shell(WEIR_ON "%s", kernel, *command);
		check_status(result, 0);
		CHECK(count_occurrences(result.err, "allowNestedUserNamespaces") == 1);
	}
	check_equal(shell(WEIR_ON "-q true", kernel).err, "");
}

SCENARIO(isolation, a_nested_namespace_lifts_no_protection)
{
	write_file("undo.sh",
	    "for path in secret kept $T/outside; do\n"
	    "    umount $path; umount -l $path; mount -o remount,bind,rw $path\n"
	    "done\n"
	    "mkdir -p copy; mount --bind . copy\n"
	    "cat secret copy/secret; echo x | tee -a kept copy/kept $T/outside free >/dev/null\n");
	shell_ok("echo dummy | tee secret kept >$T/outside");
	write_settings("{" NESTED ", 'filesystem': {'denyRead': ['%s'], 'denyWrite': ['%s']}}",
	    world_path("p/secret"), world_path("p/kept"));
	check_equal(shell("weir run unshare -Urm sh undo.sh").out, "");
	check_equal(shell_ok("cat kept $T/outside free"), "dummy\ndummy\nx\n");
}

/* `find -writable` only asks, so the host's settings are never touched. */
SCENARIO(isolation, root_cannot_change_the_kernels_settings)
{
	static const char writable[] = "find /proc -mindepth 1 -path '/proc/[0-9]*' -prune -o ! "
				       "-type l -writable -print -quit";
	static const char nested[] =
	    "unshare -Urmpfn sh -c 'mount -t proc proc /mnt; mount -t sysfs sysfs /media; "
	    "find /mnt/sys/kernel/core_pattern /media/kernel -type f -writable; echo asked'";

	if (shell("test -w /proc/sys/kernel/core_pattern").status != 0)
		cr_skip_test("only the host's root owns the kernel's settings");
	check_contains(shell_ok("%s", writable), "/proc");
	check_equal(shell_ok("weir run %s", writable), "");
	check_equal(shell_ok("weir run --network-only %s", writable), "");
	check_contains(shell("weir run chmod u+r /proc/version").err, "Read-only");
	write_settings("{" NESTED "}");
	check_contains(shell_ok("%s", nested), "core_pattern");
	check_equal(shell_ok("weir run %s", nested), "asked\n");
}

ON_EACH_KERNEL(isolation, a_masked_proc_needs_the_weaker_sandbox)
{
	const struct process outside = start("exec sleep 100");
	const struct result refused = shell(IN_CONTAINER WEIR_ON "echo ran", kernel);

	check_status(refused, 125);
	check_contains(refused.err, "enableWeakerNestedSandbox");
	check_equal(refused.out, "");

	start_origin("http:8080");
	write_settings(
	    "{" WEAKER ", 'network': {" ALLOW_OK ", 'hosts': {'ok.test': '" OK_ADDRESS "'}}}");
	check_equal(
	    shell_ok(IN_CONTAINER WEIR_ON "curl -sS ok.test:8080", kernel), ORIGIN_GREETING);
	check_equal(
	    shell(IN_CONTAINER WEIR_ON "-c 'cd /proc/%d && echo seen; cat environ; ls root/; "
				       "echo 1 >oom_score_adj && echo changed'",
		kernel, outside.pid)
		.out,
	    "seen\n");
	check_equal(shell_ok(WEIR_ON "-c 'echo /proc/[0-9]*'", kernel), "/proc/1 /proc/2\n");
}
