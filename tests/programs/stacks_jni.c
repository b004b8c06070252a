// The native methods of Stacks.java.
#include <jni.h>
#include <time.h>

JNIEXPORT jlong JNICALL Java_Stacks_intoC(JNIEnv *env, jclass type, jlong x);
JNIEXPORT jlong JNICALL Java_Stacks_cpuTime(JNIEnv *env, jclass type);

JNIEXPORT jlong JNICALL Java_Stacks_intoC(JNIEnv *env, jclass type, jlong x)
{
	static jmethodID callback;

	if (!callback)
		callback = (*env)->GetStaticMethodID(env, type, "fromC", "(J)J");
	return (*env)->CallStaticLongMethod(env, type, callback, x) + 1;
}

JNIEXPORT jlong JNICALL Java_Stacks_cpuTime(JNIEnv *env, jclass type)
{
	struct timespec now;

	(void)env;
	(void)type;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}
