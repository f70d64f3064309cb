#!/usr/bin/env bash
# usage: demo.sh WEIR
#
# Fetches from two names of one local server, of which the sandbox allows one. It all happens in a
# network namespace with no route out.
set -euo pipefail

if [[ ${1-} != --isolated ]]; then
	weir=$(realpath "${1:?usage: demo.sh WEIR}")
	if ! unshare --map-root-user --net true; then
		echo "demo: this host refuses user namespaces" >&2
		"$weir" run true # names the remedy
		exit 1
	fi
	exec unshare --map-root-user --net "$BASH" "$0" --isolated "$weir"
fi

PATH=$(dirname "$2"):$PATH:/usr/sbin:/sbin
readonly greeting='Hello from the origin.'
folder=$(mktemp -d)
trap 'kill "${origin-}" 2>/dev/null || true; rm -rf "$folder"' EXIT
cd "$folder"

fail() {
	echo "demo: $1" >&2
	exit 1
}

start_origin() {
	ip link set lo up
	echo "$greeting" >index.html
	mkfifo started
	python3 -u -m http.server --bind 127.0.0.1 8080 >started 2>requests &
	origin=$!
	exec {banner}<started
	read -r -u "$banner" || fail "the origin did not start: $(<requests)"
}

# Shows a command and runs it. Its output is also left in the file "reply".
show() {
	echo "\$ $*"
	"$@" {banner}<&- | tee reply
}

# fetch HOST [WRAPPER...]
fetch() {
	show weir run -s settings.json -- "${@:2}" curl -qfsS "http://$1:8080/"
}

# compare TITLE [WRAPPER...]
compare() {
	printf '\n# %s\n' "$1"
	fetch ok.test "${@:2}" || fail "the allowed fetch failed"
	[[ $(<reply) == "$greeting" ]] || fail "the allowed fetch got the wrong page"
	if fetch no.test "${@:2}"; then
		fail "the fetch from no.test was not refused"
	fi
}

start_origin
cat >settings.json <<'END'
{
  "network": {
    "allowedDomains": ["ok.test"],
    "hosts": { "ok.test": "127.0.0.1", "no.test": "127.0.0.1" }
  }
}
END
echo '# Both names lead to the same server, and one is allowed.'
show cat settings.json
compare 'A program that heeds the proxy variables:'
compare 'A program that knows of no proxy:' env -i

[[ $(grep -c GET requests) == 2 ]] || fail "the origin saw other requests: $(<requests)"
printf '\n# The origin saw the two allowed requests and no other.\n'
