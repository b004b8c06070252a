// Makes blocking calls while signals that it ignores keep arriving, and prints each call that gave
// another result, or took another time, than it would alone. Usage: woken [attached] CALL...
//
// Each call runs in a process of its own, all at once. With `attached` it first waits for a tracer.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	SIZE = 1 << 20,
	PARTS = 4,
	SIGNAL_EVERY_MS = 60,
	TIMEOUT_MS = 400,
	// The signals go on for longer than this, so a timeout that each restarts is far too late.
	LATEST_MS = 1500,
	SIGNALS = 50,
};

static const struct timespec timeout = { 0, TIMEOUT_MS * 1000000L };
static unsigned char sent[SIZE], received[SIZE];

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void send_signals(void)
{
	static const int numbers[] = { SIGWINCH, SIGUSR2, SIGCONT, SIGCHLD };
	pid_t parent = getpid();

	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	closefrom(0);
	for (int i = 0; i < SIGNALS && getppid() == parent; i++) {
		usleep(SIGNAL_EVERY_MS * 1000);
		kill(parent, numbers[i % 4]);
	}
	_exit(0);
}

// Starts a process that slowly reads, or writes, all the data at the other end of the descriptor.
static int slow_peer(bool is_pipe, bool peer_writes)
{
	int ends[2];

	if (is_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		exit(1);
	if (fork()) {
		close(ends[0]);
		return ends[1];
	}
	close(ends[1]);
	for (ssize_t done = 0, step; done < SIZE; done += step) {
		ssize_t left = SIZE / PARTS - done % (SIZE / PARTS);

		if (left == SIZE / PARTS)
			usleep(150000);
		step = peer_writes ? write(ends[0], sent + done, left)
				   : read(ends[0], received + done, left);
		if (step <= 0)
			_exit(1);
	}
	_exit(!peer_writes && memcmp(sent, received, SIZE) != 0);
}

static bool was_all_sent(int fd, ssize_t result)
{
	int status = 1;

	close(fd);
	wait(&status); // The peer ends long before the signals do.
	return result == SIZE && status == 0;
}

static struct msghdr *in_three_parts(unsigned char *data)
{
	static struct iovec parts[3];
	static struct msghdr message = { .msg_iov = parts, .msg_iovlen = 3 };

	parts[0] = (struct iovec){ data, 1000 };
	parts[1] = (struct iovec){ data + 1000, SIZE / 2 };
	parts[2] = (struct iovec){ data + 1000 + SIZE / 2, SIZE / 2 - 1000 };
	return &message;
}

static bool call_write(void)
{
	int fd = slow_peer(true, false);

	return was_all_sent(fd, write(fd, sent, SIZE));
}

static bool call_writev(void)
{
	int fd = slow_peer(true, false);

	return was_all_sent(fd, writev(fd, in_three_parts(sent)->msg_iov, 3));
}

static bool call_send(void)
{
	int fd = slow_peer(false, false);

	return was_all_sent(fd, send(fd, sent, SIZE, 0));
}

static bool call_sendmsg(void)
{
	int fd = slow_peer(false, false);

	return was_all_sent(fd, sendmsg(fd, in_three_parts(sent), 0));
}

static bool call_sendfile(void)
{
	int fd = slow_peer(false, false), file = memfd_create("sent", 0);

	return write(file, sent, SIZE) == SIZE &&
	       was_all_sent(fd, sendfile(fd, file, &(off_t){ 0 }, SIZE));
}

static bool call_recv(void)
{
	return recv(slow_peer(false, true), received, SIZE, MSG_WAITALL) == SIZE &&
	       memcmp(sent, received, SIZE) == 0;
}

static bool call_recvmsg(void)
{
	return recvmsg(slow_peer(false, true), in_three_parts(received), MSG_WAITALL) == SIZE &&
	       memcmp(sent, received, SIZE) == 0;
}

// Alone it would wait for ever for the second message. A tracer cannot hide that it returns.
static bool call_recvmmsg(void)
{
	int ends[2];
	struct mmsghdr messages[2] = { { *in_three_parts(received), 0 },
				       { *in_three_parts(received), 0 } };

	return !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) && write(ends[0], "x", 1) == 1 &&
	       recvmmsg(ends[1], messages, 2, 0, NULL) > 0;
}

static bool call_epoll_wait(void)
{
	return epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, TIMEOUT_MS) == 0;
}

static bool call_sigtimedwait(void)
{
	sigset_t none;

	sigemptyset(&none);
	return sigtimedwait(&none, NULL, &timeout) < 0 && errno == EAGAIN;
}

static bool call_semtimedop(void)
{
	int set = semget(IPC_PRIVATE, 1, 0600);
	bool is_right =
		semtimedop(set, &(struct sembuf){ 0, -1, 0 }, 1, &timeout) < 0 && errno == EAGAIN;

	semctl(set, 0, IPC_RMID);
	return is_right;
}

static bool call_io_getevents(void)
{
	aio_context_t context = 0;

	if (syscall(SYS_io_setup, 1, &context)) // The kernel may lack it.
		return nanosleep(&timeout, NULL) == 0;
	return syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){ 0 }, &timeout) == 0;
}

static bool call_with_socket_timeout(int option)
{
	struct timeval time = { 0, TIMEOUT_MS * 1000L };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    setsockopt(ends[0], SOL_SOCKET, option, &time, sizeof(time)))
		return false;
	if (option == SO_RCVTIMEO)
		return read(ends[0], received, 1) < 0 && errno == EAGAIN;
	ssize_t done = write(ends[0], sent, SIZE);

	return done > 0 && done == recv(ends[1], received, SIZE, MSG_DONTWAIT);
}

static bool call_rcvtimeo(void)
{
	return call_with_socket_timeout(SO_RCVTIMEO);
}

static bool call_sndtimeo(void)
{
	return call_with_socket_timeout(SO_SNDTIMEO);
}

static void do_nothing(int number)
{
	(void)number;
}

// A signal with a handler must still interrupt the call.
static bool call_handled(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	ualarm((TIMEOUT_MS + 10) * 1000, 0);
	return epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, 5000) < 0 &&
	       errno == EINTR;
}

static const struct call {
	const char *name;
	bool (*run)(void);
	bool is_timed;
} calls[] = {
	{ "write", call_write, false },
	{ "writev", call_writev, false },
	{ "send", call_send, false },
	{ "sendmsg", call_sendmsg, false },
	{ "sendfile", call_sendfile, false },
	{ "recv", call_recv, false },
	{ "recvmsg", call_recvmsg, false },
	{ "recvmmsg", call_recvmmsg, false },
	{ "epoll_wait", call_epoll_wait, true },
	{ "sigtimedwait", call_sigtimedwait, true },
	{ "semtimedop", call_semtimedop, true },
	{ "io_getevents", call_io_getevents, true },
	{ "rcvtimeo", call_rcvtimeo, true },
	{ "sndtimeo", call_sndtimeo, true },
	{ "handled", call_handled, true },
};

static _Noreturn void check(const struct call *call)
{
	send_signals();

	long start = now_ms();
	bool is_right = call->run();
	long time = now_ms() - start;

	// The kernel counts some timeouts in ticks.
	if (!is_right || (call->is_timed && (time < TIMEOUT_MS - 10 || time > LATEST_MS)))
		printf("%s: %s result after %ld ms\n", call->name, is_right ? "right" : "wrong",
		       time);
	exit(0);
}

static void await_tracer(void)
{
	for (char status[4096] = "TracerPid:\t0"; strstr(status, "TracerPid:\t0"); usleep(10000)) {
		int fd = open("/proc/self/status", O_RDONLY);

		if (read(fd, status, sizeof(status) - 1) <= 0)
			exit(1);
		close(fd);
	}
}

int main(int argc, char **argv)
{
	int status, failures = 0;

	signal(SIGUSR2, SIG_IGN);
	for (size_t i = 0; i < SIZE; i++)
		sent[i] = i * 2654435761U >> 13;
	for (int word = 1; word < argc; word++) {
		if (strcmp(argv[word], "attached") == 0)
			await_tracer();
		for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
			if (strcmp(argv[word], calls[i].name) == 0 && !fork())
				check(&calls[i]);
		}
	}
	while (wait(&status) > 0)
		failures += status != 0;
	puts(failures ? "crashed" : "done");
	return 0;
}
