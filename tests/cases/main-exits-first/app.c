// With the main thread gone, /proc/PID has no root and no maps.
#include <dlfcn.h>
#include <pthread.h>

#include "../../programs/burn.h"

static FRAME void *survivor(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, NULL);

	void (*entry)(void) = dlsym(dlopen("./liba.so", RTLD_NOW), "a_entry");

	entry();
	return NULL;
}

int main(void)
{
	static pthread_t self, other;

	self = pthread_self();
	pthread_create(&other, NULL, survivor, &self);
	pthread_exit(NULL);
}
