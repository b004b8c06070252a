#include "record/sources/ptrace/call_rest.h"

#include <errno.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <linux/major.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "os/procfs.h"

enum {
	MAX_TRANSFER = 0x7ffff000, // The kernel's, for one call.
	MAX_TIMEOUT_SECONDS = INT_MAX
};

enum timeout_form {
	NO_TIMEOUT,
	MILLISECONDS,
	TIMESPEC,
	RING_ARGUMENT,
	SOCKET_RECEIVE,
	SOCKET_SEND
};

enum data_form {
	NO_DATA,
	BUFFER, // A pointer, and then a size.
	SIZE_ONLY,
	VECTORS, // A pointer to iovecs, and then their number.
	MESSAGE
};

// `timeout_at` and `data_at` are indexes of arguments. For a socket the first is its descriptor.
static const struct call_form {
	long number;
	enum timeout_form timeout;
	unsigned timeout_at;
	enum data_form data;
	unsigned data_at;
	unsigned flags_at; // Where MSG_WAITALL may be, or 0.
} forms[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, MILLISECONDS, .timeout_at = 3 },
#endif
	{ SYS_epoll_pwait, MILLISECONDS, .timeout_at = 3 },
	{ SYS_epoll_pwait2, TIMESPEC, .timeout_at = 3 },
	{ SYS_rt_sigtimedwait, TIMESPEC, .timeout_at = 2 },
	{ SYS_semtimedop, TIMESPEC, .timeout_at = 3 },
	{ SYS_io_getevents, TIMESPEC, .timeout_at = 4 },
	{ SYS_io_pgetevents, TIMESPEC, .timeout_at = 4 },
	{ SYS_io_uring_enter, RING_ARGUMENT, .timeout_at = 4 },

	{ SYS_write, SOCKET_SEND, .data = BUFFER, .data_at = 1 },
	{ SYS_sendto, SOCKET_SEND, .data = BUFFER, .data_at = 1 },
	{ SYS_writev, SOCKET_SEND, .data = VECTORS, .data_at = 1 },
	{ SYS_pwritev2, SOCKET_SEND, .data = VECTORS, .data_at = 1 },
	{ SYS_sendmsg, SOCKET_SEND, .data = MESSAGE, .data_at = 1 },
	{ SYS_sendfile, SOCKET_SEND, .data = SIZE_ONLY, .data_at = 3 },
	{ SYS_sendmmsg, SOCKET_SEND, .timeout_at = 0 },
	{ SYS_connect, SOCKET_SEND, .timeout_at = 0 },
	{ SYS_splice, SOCKET_SEND, .timeout_at = 2 },

	{ SYS_read, SOCKET_RECEIVE, .data = BUFFER, .data_at = 1 },
	{ SYS_readv, SOCKET_RECEIVE, .data = VECTORS, .data_at = 1 },
	{ SYS_preadv2, SOCKET_RECEIVE, .data = VECTORS, .data_at = 1 },
	{ SYS_recvfrom, SOCKET_RECEIVE, .data = BUFFER, .data_at = 1, .flags_at = 3 },
	{ SYS_recvmsg, SOCKET_RECEIVE, .data = MESSAGE, .data_at = 1, .flags_at = 2 },
	{ SYS_recvmmsg, SOCKET_RECEIVE, .timeout_at = 0 },
	{ SYS_accept, SOCKET_RECEIVE, .timeout_at = 0 },
	{ SYS_accept4, SOCKET_RECEIVE, .timeout_at = 0 },
	{ SYS_splice, SOCKET_RECEIVE, .timeout_at = 0 },

	{ SYS_getrandom, .data = BUFFER, .data_at = 0 },
	{ SYS_copy_file_range, .data = SIZE_ONLY, .data_at = 4 },
};

typedef VECTOR(struct iovec) iovec_list;

static bool read_object(pid_t tid, uint64_t address, void *out, size_t size)
{
	return address && procfs_read_memory(tid, address, out, size) == size;
}

// All zeros unless the call works on a descriptor that may be a socket.
static struct stat file_of(pid_t tid, const struct system_call *call, const struct call_form *form)
{
	AUTO(free)
	char *path = mem_printf("/proc/%d/fd/%d", tid, (int)call->arguments[form->timeout_at]);
	struct stat file;

	return (form->timeout == SOCKET_SEND || form->timeout == SOCKET_RECEIVE) &&
			       stat(path, &file) == 0
		       ? file
		       : (struct stat){ 0 };
}

// Of splice's two descriptors, either may be the socket.
static const struct call_form *form_of(pid_t tid, const struct system_call *call)
{
	static const struct call_form plain = { 0 };

	for (const struct call_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (form->number == call->number &&
		    (call->number != SYS_splice || S_ISSOCK(file_of(tid, call, form).st_mode)))
			return form;
	}
	return &plain;
}

static uint64_t read_timespec(pid_t tid, uint64_t address)
{
	struct timespec time;

	return read_object(tid, address, &time, sizeof(time)) && time.tv_sec < MAX_TIMEOUT_SECONDS
		       ? timespec_ns(time)
		       : 0;
}

static uint64_t timeout_of(pid_t tid, const struct system_call *call, const struct call_form *form)
{
	uint64_t argument = call->arguments[form->timeout_at];
	struct io_uring_getevents_arg ring;

	if (form->timeout == MILLISECONDS)
		return MAX((int)argument, 0) * NS_PER_MS;
	if (form->timeout == TIMESPEC)
		return read_timespec(tid, argument);
	// Later flags make the time absolute, or move it elsewhere.
	if (form->timeout == RING_ARGUMENT &&
	    (uint32_t)call->arguments[3] < 2 * IORING_ENTER_REGISTERED_RING &&
	    call->arguments[3] & IORING_ENTER_EXT_ARG &&
	    read_object(tid, argument, &ring, sizeof(ring)))
		return read_timespec(tid, ring.ts);
	return 0;
}

// For the forms VECTORS and MESSAGE. Leaves the list empty if it cannot be read.
static void read_vectors(pid_t tid, const struct system_call *call, const struct call_form *form,
			 struct msghdr *message, iovec_list *out)
{
	uint64_t address = call->arguments[form->data_at],
		 count = call->arguments[form->data_at + 1];

	if (form->data == MESSAGE) {
		if (!read_object(tid, address, message, sizeof(*message)))
			return;
		address = (uintptr_t)message->msg_iov;
		count = message->msg_iovlen;
	}
	vector_resize(out, MIN(count, IOV_MAX));
	if (!read_object(tid, address, out->items, out->count * sizeof(*out->items)))
		out->count = 0;
}

static uint64_t size_of(pid_t tid, const struct system_call *call, const struct call_form *form,
			struct msghdr *message)
{
	SCOPED(vector_free) iovec_list vectors = { 0 };
	uint64_t size = 0;

	if (form->data == BUFFER || form->data == SIZE_ONLY)
		return call->arguments[form->data_at + (form->data == BUFFER)];
	read_vectors(tid, call, form, message, &vectors);
	vector_each (vector, &vectors)
		size += vector->iov_len;
	return size;
}

static bool moves_everything(const struct system_call *call, const struct call_form *form,
			     const struct stat *file)
{
	if (form->data == NO_DATA)
		return false;
	if (form->flags_at)
		return call->arguments[form->flags_at] & MSG_WAITALL;
	if (form->timeout == SOCKET_RECEIVE) // Only /dev/zero, /dev/urandom and the like.
		return S_ISCHR(file->st_mode) && major(file->st_rdev) == MEM_MAJOR &&
		       minor(file->st_rdev) < 10;
	// sendfile stops when a pipe is full, and a write to a file when the disk is.
	return call->number == SYS_sendfile ? !S_ISFIFO(file->st_mode) : !S_ISREG(file->st_mode);
}

// These count messages or events, and wait for a certain number.
static bool has_too_few_items(const struct system_call *call, long result)
{
	const uint64_t *arguments = call->arguments;

	if (call->number == SYS_io_getevents || call->number == SYS_io_pgetevents)
		return result < (long)arguments[1];
	return (call->number == SYS_sendmmsg || call->number == SYS_recvmmsg) &&
	       !(arguments[3] & (MSG_DONTWAIT | MSG_WAITFORONE)) && result < (uint32_t)arguments[2];
}

struct call_plan call_plan_rest(pid_t tid, const struct system_call *call, long result)
{
	const struct call_form *form = form_of(tid, call);
	struct stat file = file_of(tid, call, form);
	struct msghdr message = { 0 };
	struct call_plan plan = { .timeout = timeout_of(tid, call, form),
				  .timeout_result = form->timeout == RING_ARGUMENT ? -ETIME : 0,
				  .is_cut_for_good =
					  result > 0 && has_too_few_items(call, result) };

	if (S_ISSOCK(file.st_mode)) {
		plan.socket = call->arguments[form->timeout_at];
		plan.timeout_option = form->timeout == SOCKET_SEND ? SO_SNDTIMEO : SO_RCVTIMEO;
		plan.timeout_result = -EAGAIN;
	}
	if (moves_everything(call, form, &file)) {
		uint64_t size = size_of(tid, call, form, &message);

		plan.total = MIN(size, MAX_TRANSFER);
	}
	// A peek does not move on, and the kernel has overwritten the size of a control buffer.
	if (form->flags_at && (call->arguments[form->flags_at] & MSG_PEEK || message.msg_control)) {
		plan.is_cut_for_good = result > 0 && (uint64_t)result < plan.total;
		plan.total = 0;
	}
	return plan;
}

static void skip_in_vectors(pid_t tid, const struct call_form *form, uint64_t done, uint64_t memory,
			    struct system_call *call, byte_buffer *data)
{
	SCOPED(vector_free) iovec_list vectors = { 0 };
	struct msghdr message = { 0 };

	read_vectors(tid, call, form, &message, &vectors);
	vector_each (vector, &vectors) {
		uint64_t skipped = MIN(done, vector->iov_len);

		vector->iov_base = (char *)vector->iov_base + skipped;
		vector->iov_len -= skipped;
		done -= skipped;
	}
	// An address and control data go with a message's first part.
	if (form->data == MESSAGE) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
		message = (struct msghdr){ .msg_iov = (void *)(memory + sizeof(message)),
					   .msg_iovlen = vectors.count };
		buffer_append(data, &message, sizeof(message));
	}
	buffer_append(data, vectors.items, vectors.count * sizeof(*vectors.items));
	call->arguments[form->data_at] = memory;
}

struct system_call call_build_rest(pid_t tid, const struct system_call *call, uint64_t done,
				   uint64_t time_left, uint64_t memory, byte_buffer *data)
{
	const struct call_form *form = form_of(tid, call);
	struct system_call rest = *call;
	struct timespec timeout = timespec_of(time_left);

	data->count = 0;
	if (form->timeout == MILLISECONDS && time_left != UINT64_MAX) {
		rest.arguments[form->timeout_at] = howmany(time_left, NS_PER_MS);
	} else if (form->timeout == TIMESPEC && time_left != UINT64_MAX) {
		buffer_append(data, &timeout, sizeof(timeout));
		rest.arguments[form->timeout_at] = memory;
	} else if (form->data == BUFFER) {
		rest.arguments[form->data_at] += done;
		rest.arguments[form->data_at + 1] -= done;
	} else if (form->data == SIZE_ONLY) {
		rest.arguments[form->data_at] -= done;
	} else if (done) {
		skip_in_vectors(tid, form, done, memory, &rest, data);
	}
	return rest;
}

bool call_is_safe_to_interrupt(long number)
{
	static const long numbers[] = {
		SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,	    SYS_pselect6,
		SYS_wait4, SYS_waitid,	  SYS_rt_sigsuspend,   SYS_restart_syscall,
#ifdef SYS_poll
		SYS_poll,  SYS_select,	  SYS_pause,
#endif
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i] == number)
			return true;
	}
	return false;
}
