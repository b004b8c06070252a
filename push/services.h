// push/services.h: the service that a thread's samples are filed under.
#pragma once

#include "profile/profile.h"

// A launched command is one service, with all that it starts. Otherwise it is the systemd service,
// or `session` for a login, or else the name of the process.
char *service_of(const struct profile *profile, uint32_t thread);
char *service_of_command(const struct run *run);
