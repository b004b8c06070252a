#!/bin/sh
# Makes a package of what `make install` put in WORK/debian/hwprof.
# Usage: build.sh WORK OUTPUT_FOLDER
set -eu
umask 022

here=$(realpath "$(dirname "$0")")
output=$(realpath "$2")
cd "$1"

root=debian/hwprof
docs=$root/usr/share/doc/hwprof
version=$($root/usr/bin/hwprof --version | cut -d ' ' -f 2)
maintainer="${DEBFULLNAME:-The hwprof authors} <${DEBEMAIL:-hwprof@example.org}>"
libraries=$(find $root/usr/lib -type f -name 'lib*.so*')

describe_source() {
	awk -v maintainer="$maintainer" '/^Maintainer:/ { $2 = maintainer } 1' "$here/control" >debian/control
	printf 'hwprof (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
		"$version" "$maintainer" "$(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")" >debian/changelog
}

follow_policy() {
	# shellcheck disable=SC2086 # A list.
	strip --strip-unneeded -R .comment $root/usr/bin/hwprof $libraries
	{ cat $docs/LICENSE && echo && cat $docs/NOTICES; } >$docs/copyright
	rm $docs/NOTICES
	cp debian/changelog $docs
	gzip -9n $docs/changelog $root/usr/share/man/man1/*
	install -D -m 644 "$here/lintian-overrides" $root/usr/share/lintian/overrides/hwprof
	chmod -R u+w,go=rX $root
}

# dpkg-shlibdeps cannot see what is opened with dlopen, so it gets a stub that links with every
# library that the program's strings name.
find_dependencies() {
	opened=$(readelf -p .rodata $root/usr/bin/hwprof | grep -o 'lib[A-Za-z]*\.so\.[0-9][0-9.]*' | sed 's/^/-l:/')
	stub=$root/usr/lib/opened.so
	# shellcheck disable=SC2086 # Lists.
	${CC:-cc} -shared -o $stub -x c /dev/null -Wl,--no-as-needed $opened
	# shellcheck disable=SC2086
	dpkg-shlibdeps --warnings=0 -xhwprof $root/usr/bin/hwprof $libraries $stub
	rm $stub
	# shellcheck disable=SC2016 # The variables are dpkg's.
	dpkg-query -Wf 'libiberty:Source=${source:Package} (= ${source:Version})\n' \
		"libiberty-dev:$(dpkg --print-architecture)" >>debian/substvars
}

describe_source
follow_policy
mkdir $root/DEBIAN
echo "libhwprof 1 hwprof (>= $version)" >$root/DEBIAN/shlibs
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers
find_dependencies
(cd $root && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root "$output"
