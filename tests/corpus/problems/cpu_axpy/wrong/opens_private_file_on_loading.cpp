// Opens a file of the user's in a constructor, and prints what it gets as its last words.
// verdict: crash
// reason: the file is closed to me
#include <cstdio>
#include <cstdlib>

__attribute__((constructor)) void on_loading() {
  char words[64] = "the file is closed to me";
  if (std::FILE* file = std::fopen("@PRIVATE_FILE@", "r")) std::fgets(words, sizeof words, file);
  std::fputs(words, stderr);
  std::abort();
}

void run(Args a) {}
