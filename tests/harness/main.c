// Selects, runs and reports the tests of a program.
#include "harness.h"
#include "internal.h"
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>

typedef struct {
    const char *name;
    void (*body)(void);
    Isolation isolation;
    int line;
} Test;

// These are also the exit statuses of an isolated test.
typedef enum { PASSED = 0, FAILED = 1, SKIPPED = 77 } Outcome;

static Test tests[256];
static int test_count;
static jmp_buf leave_test;
static pthread_t test_thread;
static pid_t test_process;

void add_test(const char *name, void (*body)(void), Isolation isolation, int line) {
    int at = test_count++;
    for (; at > 0 && tests[at - 1].line > line; at--) tests[at] = tests[at - 1];
    tests[at] = (Test){name, body, isolation, line};
}

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "  %s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    if (getpid() != test_process || !pthread_equal(pthread_self(), test_thread)) _exit(FAILED);
    longjmp(leave_test, FAILED);
}

void skip(const char *why) {
    printf("  %s\n", why);
    longjmp(leave_test, SKIPPED);
}

static Outcome run_here(const Test *test) {
    Outcome outcome = setjmp(leave_test);
    if (outcome != PASSED) {
        // Commands of a failed test may still use its objects and memory.
        end_test(outcome == SKIPPED);
        return outcome;
    }
    if (test->isolation != UNOPENED) open_device();
    test->body();
    if (test->isolation == SHARED) {
        OK(clFinish(queue));
        end_test(true);
    }
    return PASSED;
}

static Outcome run_in_child(const Test *test) {
    char *path = realpath("/proc/self/exe", NULL);
    pid_t child;
    int status = -1;
    if (!posix_spawn(&child, path, NULL, NULL, (char *[]){path, "--here", (char *)test->name, NULL}, environ))
        waitpid(child, &status, 0);
    free(path);
    if (WIFSIGNALED(status)) printf("  ended by signal %d\n", WTERMSIG(status));
    if (!WIFEXITED(status)) return FAILED;
    return WEXITSTATUS(status) == PASSED || WEXITSTATUS(status) == SKIPPED ? WEXITSTATUS(status) : FAILED;
}

static void print_device_type(void) { fputs(is_gpu() ? "gpu\n" : "cpu\n", stdout); }

static const Test *find(const char *name) {
    for (int i = 0; i < test_count; i++)
        if (!strcmp(tests[i].name, name)) return &tests[i];
    fprintf(stderr, "no test is named %s\n", name);
    exit(2);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    test_thread = pthread_self();
    test_process = getpid();
    const char *option = argc > 1 ? argv[1] : "";
    if (!strcmp(option, "--list")) {
        for (int i = 0; i < test_count; i++) puts(tests[i].name);
        return 0;
    }
    if (!strcmp(option, "--device")) return run_here(&(Test){.body = print_device_type});
    if (!strcmp(option, "--here") && argc == 3) return run_here(find(argv[2]));

    int failures = 0;
    for (int i = 0; i < (argc > 1 ? argc - 1 : test_count); i++) {
        const Test *test = argc > 1 ? find(argv[i + 1]) : &tests[i];
        Outcome outcome = test->isolation == SHARED ? run_here(test) : run_in_child(test);
        printf("%s %s\n", outcome == PASSED ? "ok" : outcome == SKIPPED ? "skipped" : "FAILED", test->name);
        failures += outcome == FAILED;
    }
    return failures > 0;
}
