#include "report/tui/terminal.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "report/tui/screen.h"

enum {
	ESCAPE_DELAY_MS = 50
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };

struct terminal {
	FILE *keyboard;
	SCREEN *screen;
	int signals, epoll;
	int ending_signal;
	sigset_t earlier_mask;
	struct sigaction earlier_actions[ARRAY_SIZE(crash_signals)];
};

// endwin is not safe in a handler, but the program is lost in any case.
static void restore_and_die(int number)
{
	endwin();
	raise(number);
}

static struct error *watch_input(struct terminal *terminal)
{
	struct sigaction on_crash = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };
	struct epoll_event readable = { .events = EPOLLIN };
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaddset(&awaited, ending_signals[i]);
	pthread_sigmask(SIG_BLOCK, &awaited, &terminal->earlier_mask);
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &on_crash, &terminal->earlier_actions[i]);

	terminal->signals = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
	terminal->epoll = epoll_create1(EPOLL_CLOEXEC);
	terminal->keyboard = fopen("/dev/tty", "re"); // Standard input may be the trace.
	if (!terminal->keyboard ||
	    epoll_ctl(terminal->epoll, EPOLL_CTL_ADD, terminal->signals, &readable) ||
	    epoll_ctl(terminal->epoll, EPOLL_CTL_ADD, fileno(terminal->keyboard), &readable))
		return error_advise(error_system(errno, "cannot read keys from /dev/tty"),
				    "use --stdio");
	return NULL;
}

struct error *terminal_open(struct terminal **out)
{
	struct terminal *terminal = *out = mem_zalloc(sizeof(*terminal));
	AUTO(error_free) struct error *err = watch_input(terminal);

	if (!isatty(STDOUT_FILENO))
		return error_usage("standard output is not a terminal; leave out --tui");
	if (err)
		return TAKE(err);
	use_env(false); // LINES and COLUMNS would pin the size.
	use_tioctl(true);
	terminal->screen = newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen || !tigetstr("cup"))
		return error_new("TERM does not name a terminal that can move its cursor; set it, "
				 "or use --stdio");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	return NULL;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->keyboard)
		fclose(terminal->keyboard);
	fd_close(&terminal->signals);
	fd_close(&terminal->epoll);
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &terminal->earlier_actions[i], NULL);
	if (terminal->ending_signal) {
		signal(terminal->ending_signal, SIG_DFL); // In place of curses' handler.
		raise(terminal->ending_signal);
	}
	pthread_sigmask(SIG_SETMASK, &terminal->earlier_mask, NULL);
	free(terminal);
}

void terminal_draw(struct terminal *terminal, struct browser *browser)
{
	static const attr_t attributes[] = { [STYLE_PLAIN] = A_NORMAL,
					     [STYLE_BOLD] = A_BOLD,
					     [STYLE_FAINT] = A_DIM,
					     [STYLE_SELECTED] = A_REVERSE };
	SCOPED(page_free) text_page lines = { 0 };
	struct winsize size;

	if (!ioctl(fileno(terminal->keyboard), TIOCGWINSZ, &size) &&
	    is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
	browser_resize(browser, COLS, LINES);
	screen_draw(browser, &lines);
	erase();
	for (size_t row = 0; row < lines.count; row++) {
		const struct page_line *line = &lines.items[row];

		attrset(attributes[line->style]);
		mvaddstr(row, 0, line->text);
		if (line->style == STYLE_SELECTED)
			mvchgat(row, 0, -1, A_REVERSE, 0, NULL);
	}
	refresh();
}

int terminal_fd(const struct terminal *terminal)
{
	return terminal->epoll;
}

// Gives 0 for a key that means nothing here.
static int translate(int key)
{
	static const int pairs[][2] = {
		{ KEY_UP, BROWSER_KEY_UP },	    { KEY_DOWN, BROWSER_KEY_DOWN },
		{ KEY_LEFT, BROWSER_KEY_LEFT },	    { KEY_RIGHT, BROWSER_KEY_RIGHT },
		{ KEY_PPAGE, BROWSER_KEY_PAGE_UP }, { KEY_NPAGE, BROWSER_KEY_PAGE_DOWN },
		{ KEY_HOME, BROWSER_KEY_HOME },	    { KEY_END, BROWSER_KEY_END },
		{ KEY_ENTER, BROWSER_KEY_ENTER },   { KEY_BACKSPACE, BROWSER_KEY_ERASE },
		{ '\b', BROWSER_KEY_ERASE },	    { KEY_F(1), '?' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (key == pairs[i][0])
			return pairs[i][1];
	}
	return key < KEY_MIN ? key : 0;
}

void terminal_handle_input(struct terminal *terminal, struct browser *browser)
{
	struct pollfd keyboard = { .fd = fileno(terminal->keyboard) };
	struct signalfd_siginfo info;

	while (read(terminal->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGWINCH)
			terminal->ending_signal = info.ssi_signo;
	}

	bool has_hung_up = poll(&keyboard, 1, 0) > 0; // No other event is asked for.

	browser->is_done |= terminal->ending_signal || has_hung_up;
	for (int key; !browser->is_done && (key = getch()) != ERR;) {
		if (translate(key))
			browser_handle_key(browser, translate(key));
	}
}

struct error *terminal_browse(struct browser *browser)
{
	AUTO(terminal_close) struct terminal *terminal = NULL;

	TRY(terminal_open(&terminal));
	while (!browser->is_done) {
		terminal_draw(terminal, browser);
		poll(&(struct pollfd){ .fd = terminal_fd(terminal), .events = POLLIN }, 1, -1);
		terminal_handle_input(terminal, browser);
	}
	return NULL;
}
