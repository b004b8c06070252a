#!/bin/sh
# Writes the manual pages, from what the binary's --help says.
# Usage: write.sh HWPROF DOC_FOLDER MAN1_FOLDER
set -eu
umask 022

hwprof=$1 docs=$2 pages=$3
here=$(dirname "$0")
version=$("$hwprof" --version)
date=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)
commands=$("$hwprof" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')

# Usage: write_page NAME HELP ENDING
write_page() {
	{
		printf '.TH %s 1 %s "%s"\n' "$(echo "$1" | tr '[:lower:]' '[:upper:]')" "$date" "$version"
		printf '.ds Docs "%s\n' "$docs"
		printf '%s\n' "$2" | awk -v page="$1" -f "$here/help-to-man.awk"
		cat "$here/$3"
	} >"$pages/$1.1"
}

mkdir -p "$pages"
write_page hwprof "$("$hwprof" --help)" overview.man
for command in $commands; do
	help=$("$hwprof" "$command" --help)
	write_page "hwprof-$command" "$help" command.man
done
