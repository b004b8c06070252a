// base/sudo.h: under sudo, lets one thread use files with the rights of the user who ran sudo.
//
//	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
#pragma once

#include <sys/types.h>

#include "base/vector.h"

struct sudo_scope {
	bool is_active; // False without sudo, and inside another scope.
	VECTOR(gid_t) own_groups;
};

// The owner of the files that we create: the user who ran sudo, or else the effective user.
uid_t sudo_user_id(void);
bool sudo_is_in_effect(void);
char *sudo_user_home(void); // Without sudo, $HOME comes first. NULL if there is none.

MUST_USE struct sudo_scope sudo_enter(void);
void sudo_leave(struct sudo_scope *scope); // Keeps errno.
