// bin/NAME in the archive of `make dist`. It is linked statically, and starts libexec/NAME with the
// dynamic loader and the libraries in lib, wherever the archive was unpacked. A shell script would
// change the environment that `conclevel run` hands to its command.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void fail(const char* what, const char* remedy) {
  fprintf(stderr, "conclevel: %s: %s; %s\n", what, strerror(errno), remedy);
  exit(1);
}

__attribute__((format(printf, 1, 2))) static char* text(const char* format, ...) {
  char* result = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&result, format, arguments);
  va_end(arguments);
  if (length < 0) fail("cannot start", "free some memory");
  return result;
}

// Cuts the last part off a path, and returns it.
static char* cut_name(char* path) {
  char* slash = strrchr(path, '/');
  if (slash == NULL) return path;
  *slash = '\0';
  return slash + 1;
}

int main(int argc, char** argv) {
  static char root[PATH_MAX];
  if (readlink("/proc/self/exe", root, sizeof root - 1) < 0) fail("/proc/self/exe", "mount /proc");
  const char* name = cut_name(root);
  cut_name(root);
  if (strpbrk(root, ":;$") != NULL) {
    errno = EINVAL;
    fail(root, "unpack the archive in a folder whose path has no ':', ';' or '$'");
  }

  // The archive's terminal descriptions come after the machine's. `top` starts no other program.
  if (argc > 1 && strcmp(argv[1], "top") == 0) {
    const char* given = getenv("TERMINFO_DIRS");
    setenv("TERMINFO_DIRS",
           text("%s:/etc/terminfo:/lib/terminfo:/usr/share/terminfo:%s/share/conclevel/terminfo",
                given != NULL ? given : "", root),
           1);
  }

  // The loader is started through a link of the program's name, which is what ps then shows.
  char** words = calloc(argc + 5, sizeof *words);
  if (words == NULL) fail("cannot start", "free some memory");
  words[0] = text("%s/lib/loader/%s", root, name);
  words[1] = "--library-path";
  words[2] = text("%s/lib", root);
  words[3] = text("%s/libexec/%s", root, name);
  for (int i = 1; i < argc; ++i) words[3 + i] = argv[i];
  execv(words[0], words);
  fail(words[0], "keep the unpacked archive whole, and make a link to bin/conclevel, not a copy");
}
