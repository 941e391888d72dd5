// CMake needs a source file to precompile the common headers for.
