#include "interpreter/cli/option_table.hpp"

namespace hoplop {
namespace {

constexpr const char* no_federation = "Hoplop has no federated mode";
constexpr const char* no_report = "Hoplop has no such report; -stats gives its own";

constexpr OptionSpec specs[] = {
    {"f", "FILE", "run a script; the -f may be left out"},
    {"s", "TEXT", "run this text as a script"},
    {"i", "", "open the prompt, after the script if there is one"},
    {"nvargs", "[NAME=VALUE ...]", "set $NAME"},
    {"args", "[VALUE ...]", "set $1, $2, ..."},
    {"lib", "DIR", "look for library functions and sourced files here; may be repeated"},
    {"exec", "MODE", "singlenode, hybrid (the default) or mpi; spark means mpi", Support::Full,
     "singlenode|hybrid|mpi"},
    {"threads", "N", "threads for each process (default: its CPUs)"},
    {"simd", "LEVEL", "use no vector instructions beyond avx2, or none at all", Support::Full, "avx2|none"},
    {"memory", "SIZE", "memory for each process, such as 512M or 8G; data beyond it spills to disk"},
    {"scratch", "DIR", "spill to this folder (default: $TMPDIR, /tmp or /var/tmp); none forbids it"},
    {"checkpoint", "DIR", "save the run's state here, on SIGUSR1 and SIGTERM too, and resume from it"},
    {"checkpoint-every", "SECONDS", "time between checkpoints (default: 300, or more if they are slow)"},
    {"blocksize", "N", "rows and columns of a block of a distributed matrix (default: 1000)"},
    {"optlevel", "N", "0 turns rewrites, fusion and inlining off"},
    {"check", "", "check the script, its arguments and its files, and estimate its memory, without running it"},
    {"explain", "[hops|runtime|dot]", "print each plan when it is made (default: both levels), or all as Graphviz"},
    {"stats", "[N]", "report the N (10) costliest operators and lines"},
    {"report", "FILE", "write an HTML page with the time of each line, the costliest plans and a timeline"},
    {"mem", "", "report the peak memory"},
    {"config", "FILE", "read SystemDS's XML settings"},
    {"version", "", "print the version"},
    {"help", "[NAME]", "print the options, or what a function takes and gives; `functions` lists them"},
    {"clean", "", "", Support::Ignored},
    {"seed", "N", "", Support::Ignored},
    {"debug", "", "", Support::Ignored},
    {"ooc", "", "", Support::Ignored},
    {"lineage", "[MODE ...]", "", Support::Ignored},
    {"sparseIntermediate", "", "", Support::Ignored},
    {"noFedRuntimeConversion", "", "", Support::Ignored},
    {"gpu", "[force]", "Hoplop runs on the CPU", Support::Noted},
    {"ngrams", "[SIZES ...]", no_report, Support::Noted},
    {"fedStats", "[N]", no_federation, Support::Noted},
    {"oocStats", "[N]", no_report, Support::Noted},
    {"oocLogEvents", "[DIR]", no_report, Support::Noted},
    {"federatedCompilation", "[KEY=VALUE ...]", no_federation, Support::Noted},
    {"checkPrivacy", "", no_federation, Support::Noted},
    {"fedMonitoringAddress", "ADDRESS", no_federation, Support::Noted},
    {"monitorId", "ID", no_federation, Support::Noted},
    {"w", "[PORT]", no_federation, Support::Refused},
    {"fedMonitoring", "[PORT]", no_federation, Support::Refused},
    {"python", "[PORT]", "Hoplop has no server for Python", Support::Refused},
};

}  // namespace

std::span<const OptionSpec> option_specs() { return specs; }

}  // namespace hoplop
