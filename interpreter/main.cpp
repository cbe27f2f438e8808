#include "interpreter/cli/driver.hpp"

int main(int count, char** words) { return hoplop::run_command_line({words + 1, words + count}); }
