// The native methods of hwprof.Region. javac writes their prototypes.
#include <hwprof_Region.h>

#include "markers/include/hwprof.h"
#include "markers/shared_region.h"

JNIEXPORT jboolean JNICALL Java_hwprof_Region_attached(JNIEnv *env, jclass type)
{
	(void)env;
	(void)type;
	return hwprof_is_active() != 0;
}

JNIEXPORT void JNICALL Java_hwprof_Region_mark(JNIEnv *env, jclass type, jbyteArray name,
					       jboolean starts)
{
	jsize size = (*env)->GetArrayLength(env, name);
	// It stays empty if the name is too long, and hwprof then reports a bad name.
	char text[SHARED_REGION_NAME_SIZE] = "";

	(void)type;
	if (size <= SHARED_REGION_NAME_SIZE)
		(*env)->GetByteArrayRegion(env, name, 0, size, (jbyte *)text);
	if (starts)
		hwprof_region_start(text);
	else
		hwprof_region_stop(text);
}
