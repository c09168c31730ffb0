// A C program that links neither Tulle nor C++, and loads and unloads a plugin that does.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** words) {
  for (int round = 0; round < 3; ++round) {
    void* plugin = dlopen(words[count - 1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    double (*mean)(void) = (double (*)(void))dlsym(plugin, "mean_of_exponentials");
    if (mean() != 1 || dlclose(plugin) != 0) return 1;
  }
  return 0;
}
