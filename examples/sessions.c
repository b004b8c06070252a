// A service with a leak, for docs/guide/memory.md.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct session {
	char *token, *page;
};

static char *copy_text(size_t size)
{
	return memset(malloc(size), 'x', size);
}

static struct session log_in(void)
{
	return (struct session){ .token = copy_text(2000) };
}

static void render(struct session *session)
{
	session->page = copy_text(20000);
}

static void serve(int request)
{
	struct session session = log_in();

	if (request % 2)
		return; // A redirect, which forgets the token.
	render(&session);
	free(session.page);
	free(session.token);
}

static void load_index(void)
{
	char *text = copy_text(80 << 20);

	usleep(300000);
	free(text);
}

int main(void)
{
	load_index();
	for (int request = 0; request < 60000; request++) {
		serve(request);
		if (request % 500 == 0)
			usleep(10000);
	}
}
