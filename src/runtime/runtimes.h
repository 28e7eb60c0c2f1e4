#pragma once

#include "conclevel/runtime/runtime.h"

// The table of runtimes. Each is defined in the folder of its name.
namespace conclevel::runtime {

Runtime cpython_runtime();
Runtime free_threaded_cpython_runtime();
Runtime glibc_runtime();
Runtime go_runtime();
Runtime jvm_runtime();
Runtime mariadb_runtime();
Runtime musl_runtime();
Runtime node_runtime();
Runtime openblas_runtime();
Runtime openmp_runtime();
Runtime postgres_runtime();
Runtime rust_runtime();
Runtime sqlite_runtime();
Runtime tbb_runtime();
Runtime tokio_runtime();

// The more specific first: most are built on a C library's locks.
inline constexpr std::array kRuntimeTable{
    cpython_runtime,  free_threaded_cpython_runtime,
    go_runtime,       jvm_runtime,
    node_runtime,     tokio_runtime,
    rust_runtime,     openblas_runtime,
    openmp_runtime,   tbb_runtime,
    sqlite_runtime,   mariadb_runtime,
    postgres_runtime, musl_runtime,
    glibc_runtime,
};

// Whether the process's executable defines this symbol: the sign of a library that is linked in.
bool program_defines(Target& target, std::string_view symbol);
bool is_rust_file(Target& target, const LoadedFile& file);

}  // namespace conclevel::runtime
