/* Telling the threads of a process apart, in one instruction. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

/* The address of the calling thread's control block. GCC has a builtin for x86 only from 11 on. */
static inline void *thread_pointer(void)
{
#if defined(__x86_64__) && __GNUC__ < 11
    void *thread;

    __asm__("mov %%fs:0, %0" : "=r"(thread));
    return thread;
#else
    return __builtin_thread_pointer();
#endif
}

#endif
