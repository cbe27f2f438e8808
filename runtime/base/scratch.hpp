#pragma once

#include <cstddef>
#include <string>

#include "runtime/io/descriptor.hpp"

// Scratch files have no names, so no other user can open them, and they are gone when the process is.
namespace hoplop {

// "none" turns spilling off. By default the folder is the first of $TMPDIR, /tmp and /var/tmp that is on a disk.
void set_scratch_folder(std::string folder);
// Throws an Error if the folder that was set cannot serve.
void check_scratch_folder();
// Null if there is none.
const char* scratch_folder();

// The bytes that scratch files may still take, which leaves some of the disk to others.
double scratch_room();

// An empty file, or no descriptor and the reason in errno.
io::Descriptor open_nameless_file(const char* folder);

// A scratch file of zeros whose blocks are reserved, so that writing through a mapping cannot find the disk full.
// The message of its Error is a clause that says why there is none.
io::Descriptor make_scratch_file(std::size_t bytes);

}  // namespace hoplop
