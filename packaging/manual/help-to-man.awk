# Turns the text of `hwprof [COMMAND] --help` into sections of the manual page named by `page`.

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/\^/, "\\(ha", text)
	gsub(/~/, "\\(ti", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return "\\&" text
}

# An entry is a term and, after two spaces or more, perhaps its meaning.
function read_entry(line) {
	sub(/^ +/, "", line)
	term = line
	meaning = ""
	if (match(line, /  +/)) {
		term = substr(line, 1, RSTART - 1)
		meaning = substr(line, RSTART + RLENGTH)
	}
}

function print_entry(heading) {
	print ".TP\n" heading
	if (meaning != "")
		print escaped(meaning)
}

# As in "-o, --output FILE".
function option_heading(    value) {
	if (!match(term, / [^-].*/))
		return "\\fB" escaped(term) "\\fR"
	value = substr(term, RSTART + 1)
	return "\\fB" escaped(substr(term, 1, RSTART - 1)) "\\fR \\fI" escaped(value) "\\fR"
}

/^Usage: / {
	usage = substr($0, length("Usage: " page " ") + 1)
	next
}

/^$/ { next }

!section {
	section = "SYNOPSIS"
	program = page
	sub(/-/, " ", program)
	sub(/\.$/, "")
	print ".nh\n.ad l\n.SH NAME\n" page " \\- " tolower(substr($0, 1, 1)) substr($0, 2)
	print ".SH SYNOPSIS\n.B " program "\n" escaped(usage)
	next
}

/^[A-Z][a-z ]*:$/ {
	section = toupper(substr($0, 1, length($0) - 1))
	print ".SH " section
	next
}

/^[^ ]/ {
	print ".PP\n" escaped($0)
	next
}

{ read_entry($0) }

section == "COMMANDS" { print_entry(".BR hwprof\\-" term " (1)"); next }
section == "OPTIONS" && /^(  |      )-/ { print_entry(option_heading()); next }
section == "OPTIONS" { print escaped(term); next }
{ print_entry("\\fB" escaped(term) "\\fR") }
