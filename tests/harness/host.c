// Host memory, files and ownership for tests.
#include "harness.h"
#include "internal.h"
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <stdarg.h>

typedef struct Owned {
    struct Owned *next;
    void *object;
    void (*release)(void *);
} Owned;

static _Atomic(Owned *) owned;
static _Thread_local unsigned short random_state[3];
static char *scratch;

void *own(void *object, void (*release)(void)) {
    Owned *entry = malloc(sizeof *entry);
    *entry = (Owned){.object = object, .release = (void (*)(void *))release};
    entry->next = atomic_exchange(&owned, entry);
    return object;
}

void end_test(bool release) {
    for (Owned *entry = atomic_exchange(&owned, NULL), *next; entry; entry = next) {
        if (release) entry->release(entry->object);
        next = entry->next;
        free(entry);
    }
    memset(random_state, 0, sizeof random_state);
}

void *allocate(size_t size) {
    void *memory = calloc(size, 1);
    CHECK(memory);
    return own(memory, (void (*)(void))free);
}

char *format(const char *format, ...) {
    va_list arguments;
    char *text;
    va_start(arguments, format);
    CHECK(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return own(text, (void (*)(void))free);
}

cl_int *iota(size_t count) {
    cl_int *numbers = allocate(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = i;
    return numbers;
}

uint32_t random_number(void) { return jrand48(random_state); }

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) { return remove(path); }

static void remove_scratch(void) { nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

const char *scratch_folder(void) {
    // Users' paths have spaces, so this one has too.
    static char path[] = "/tmp/verdigris test XXXXXX";
    if (!scratch) {
        CHECK(scratch = mkdtemp(path));
        atexit(remove_scratch);
    }
    return scratch;
}

void write_file(const char *name, const char *text) {
    FILE *file = fopen(format("%s/%s", scratch_folder(), name), "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "r");
    if (!file) FAIL("%s: %s", path, strerror(errno));
    fseek(file, 0, SEEK_END);
    size_t length = ftell(file);
    rewind(file);
    char *bytes = allocate(length + 1);
    CHECK_EQ(fread(bytes, 1, length, file), length);
    fclose(file);
    if (size) *size = length;
    return bytes;
}

size_t files_in(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    CHECK(count >= 2);
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    return count - 2;
}

const char *program_folder(void) { return dirname(own(realpath("/proc/self/exe", NULL), (void (*)(void))free)); }

const char *data_path(const char *name) { return format("%s/../data/%s", program_folder(), name); }

static FILE *captured;
static int original;

void begin_capture(FILE *stream) {
    FILE *file = fopen(format("%s/captured", scratch_folder()), "w");
    CHECK(file && !fflush(stream));
    original = dup(fileno(captured = stream));
    dup2(fileno(file), fileno(stream));
    fclose(file);
}

char *end_capture(void) {
    fflush(captured);
    dup2(original, fileno(captured));
    close(original);
    return read_file(format("%s/captured", scratch_folder()), NULL);
}

size_t scaled(size_t count) { return count * atof(getenv("TEST_SCALE") ?: "1"); }

static void (*thread_body)(int);

static void *start_thread(void *index) {
    thread_body((intptr_t)index);
    return NULL;
}

void in_threads(int count, void (*body)(int index)) {
    pthread_t threads[count];
    thread_body = body;
    for (intptr_t i = 0; i < count; i++) CHECK(!pthread_create(&threads[i], NULL, start_thread, (void *)i));
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
