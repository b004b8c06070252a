#include "events/modifiers.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_PRECISION = 3
};

static const char known[] = "ukhpPGHSD";

bool modifiers_are_known(const char *letters)
{
	return *letters && !letters[strspn(letters, known)];
}

static struct error *unknown_modifier(const char *letters)
{
	AUTO(free) char *corrected = mem_strdup(letters);
	struct error *err = error_usage("unknown modifier '%s'", letters);

	for (char *letter = corrected; *letter; letter++) {
		int typed = (unsigned char)*letter;

		if (!strchr(known, typed))
			*letter = isupper(typed) ? tolower(typed) : toupper(typed);
	}
	// A word such as "user" or "kernel" stands for its first letter.
	if (!modifiers_are_known(corrected) && strlen(letters) > MAX_PRECISION)
		corrected[1] = '\0';
	if (modifiers_are_known(corrected))
		return error_advise(err, "did you mean '%s'?", corrected);
	return error_advise(err, "there are u, k, h, p, pp, ppp, P, G, H, S and D");
}

static unsigned precision_of(const char *letters)
{
	unsigned count = 0;

	for (; *letters; letters++)
		count += *letters == 'p';
	return count;
}

static struct error *check(const char *letters)
{
	if (*letters && !modifiers_are_known(letters))
		return unknown_modifier(letters);
	if (precision_of(letters) > MAX_PRECISION)
		return error_usage("no event is more precise than ppp");
	return NULL;
}

struct error *modifiers_apply(const char *own, const char *shared, struct event *event)
{
	AUTO(free) char *all = mem_printf("%s%s", own, shared);
	struct perf_event_attr *attr = &event->attr;

	TRY(check(own));
	TRY(check(shared));
	if (strpbrk(all, "ukh")) {
		event->has_chosen_scope = true;
		attr->exclude_user = !strchr(all, 'u');
		attr->exclude_kernel = !strchr(all, 'k');
		attr->exclude_hv = !strchr(all, 'h');
	}
	if (strpbrk(all, "GH")) {
		attr->exclude_guest = !strchr(all, 'G');
		attr->exclude_host = !strchr(all, 'H');
	}
	event->wants_most_precise = strchr(all, 'P');
	attr->precise_ip = MAX(precision_of(own), precision_of(shared));
	if (event->wants_most_precise)
		attr->precise_ip = MAX_PRECISION;

	if (event->follows_leader && strpbrk(own, "SD"))
		return error_usage("S and D apply to a whole group; put them after its '}'");
	if (!event->follows_leader && strchr(all, 'S'))
		attr->sample_type |= PERF_SAMPLE_READ;
	attr->pinned = !event->follows_leader && strchr(all, 'D');
	return NULL;
}
