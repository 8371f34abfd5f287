// Clang, in process.
