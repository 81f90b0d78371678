/* For the leak sanitizer: libraries that lose memory on threads of their own. PoCL does as it compiles. */
#include <sanitizer/lsan_interface.h>

const char *__lsan_default_suppressions(void) {
    return "leak:libpmix.so\nleak:libpocl\nleak:libLLVM\nleak:libclang-cpp";
}
