#include "base/sudo.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parse.h"

enum {
	NO_GROUP = 65534
};

struct account {
	struct passwd entry;
	char text[4096];
};

static id_t id_in(const char *variable, id_t otherwise)
{
	const char *text = getenv(variable);
	uint64_t id;

	return text && parse_count(text, &id) && id < UINT32_MAX ? id : otherwise;
}

uid_t sudo_user_id(void)
{
	return geteuid() ? geteuid() : id_in("SUDO_UID", 0);
}

bool sudo_is_in_effect(void)
{
	return sudo_user_id() != geteuid();
}

static bool find_account(struct account *out)
{
	struct passwd *found;

	getpwuid_r(sudo_user_id(), &out->entry, out->text, sizeof(out->text), &found);
	return found;
}

char *sudo_user_home(void)
{
	const char *home = getenv("HOME");
	struct account account;

	if (!sudo_is_in_effect() && home && *home)
		return mem_strdup(home);
	return find_account(&account) ? mem_strdup(account.entry.pw_dir) : NULL;
}

// The C library's setgroups would change every thread.
static void set_thread_groups(size_t count, const gid_t *groups)
{
	syscall(SYS_setgroups, count, groups);
}

static void join_groups_of_user(gid_t primary)
{
	AUTO(free) gid_t *groups = mem_array(NGROUPS_MAX, sizeof(*groups));
	int count = NGROUPS_MAX;
	struct account account;

	if (!find_account(&account) ||
	    getgrouplist(account.entry.pw_name, primary, groups, &count) < 0)
		count = 0;
	set_thread_groups(count, groups);
	setfsgid(primary);
}

struct sudo_scope sudo_enter(void)
{
	// An invalid id changes nothing, and gives the current one.
	struct sudo_scope scope = { .is_active = sudo_is_in_effect() && setfsuid(-1) == 0 };

	if (!scope.is_active)
		return scope;
	int count = getgroups(0, NULL);

	vector_resize(&scope.own_groups, MAX(count, 0));
	if (getgroups(count, scope.own_groups.items) < 0)
		scope.own_groups.count = 0;
	join_groups_of_user(id_in("SUDO_GID", NO_GROUP));
	setfsuid(sudo_user_id());
	return scope;
}

void sudo_leave(struct sudo_scope *scope)
{
	int saved = errno;

	if (!scope->is_active)
		return;
	setfsuid(geteuid());
	setfsgid(getegid());
	set_thread_groups(scope->own_groups.count, scope->own_groups.items);
	vector_free(&scope->own_groups);
	scope->is_active = false;
	errno = saved;
}
