// profile/cgroups.h: what the path of a cgroup says about the processes in it.
#pragma once

#include <stdbool.h>

// Each returns NULL if the path names none.
char *cgroup_unit(const char *path); // The innermost systemd service or scope.
// The first 12 digits of the id that Docker, containerd, CRI-O or Podman gave it, or else the name
// that LXC or systemd-machined did.
char *cgroup_container(const char *path);

// Whether the cgroup is, or is under, the one with this path, or one with this name, or the
// container whose id starts so. `.service` may be left out.
bool cgroup_matches(const char *path, const char *wanted);
