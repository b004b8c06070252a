#include "record/sources/ptrace/relay.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "record/sources/ptrace/stack_reader.h"

enum {
	BUFFER_SIZE = MAX_STACK_READ + (1 << 20)
};

// Comes before each observation's bytes, and carries its descriptor.
struct header {
	size_t size;
	struct observation *observation;
};

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

uint8_t *relay_allocate_buffer(void)
{
	return mem_resize(NULL, 1, BUFFER_SIZE);
}

// SIGSTOP, a frozen cgroup or a suspended machine cuts a call short, though signals are blocked.
// `fd` goes with the first part, unless it is -1.
static bool send_all(int socket, void *data, size_t size, int fd)
{
	for (size_t done = 0; done < size;) {
		union rights rights = { .space = { 0 } };
		struct msghdr message = { .msg_iov = &(struct iovec){ (char *)data + done,
								      size - done },
					  .msg_iovlen = 1 };

		if (fd >= 0 && !done) {
			rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
			rights.header.cmsg_level = SOL_SOCKET;
			rights.header.cmsg_type = SCM_RIGHTS;
			memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
			message.msg_control = &rights;
			message.msg_controllen = sizeof(rights);
		}
		ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		done += sent;
	}
	return true;
}

void relay_send(const struct relay *relay, const struct observation *observed)
{
	SCOPED(fd_close) int fd = observed->kind == OBSERVED_MAPPING ? observed->mapping.fd : -1;
	struct header header = { observation_size(observed),
				 (struct observation *)observation_copy(observed, relay->buffer) };

	if (send_all(relay->socket, &header, sizeof(header), fd))
		send_all(relay->socket, relay->buffer, header.size, -1);
}

// Suspending the recorder may cut a call short, even with MSG_WAITALL.
static bool receive_all(int socket, void *out, size_t size, int *fd)
{
	for (size_t done = 0; done < size;) {
		union rights rights;
		struct msghdr message = { .msg_iov = &(struct iovec){ (char *)out + done,
								      size - done },
					  .msg_iovlen = 1,
					  .msg_control = &rights,
					  .msg_controllen = sizeof(rights) };
		ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

		if (got <= 0)
			return false;
		if (CMSG_FIRSTHDR(&message))
			memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
		done += got;
	}
	return true;
}

const struct observation *relay_receive(const struct relay *relay)
{
	SCOPED(fd_close) int fd = -1;
	struct header header;

	if (!receive_all(relay->socket, &header, sizeof(header), &fd) ||
	    header.size > BUFFER_SIZE ||
	    !receive_all(relay->socket, relay->buffer, header.size, &fd))
		return NULL;
	if (header.observation->kind == OBSERVED_MAPPING)
		header.observation->mapping.fd = fd_take(&fd);
	return header.observation;
}
