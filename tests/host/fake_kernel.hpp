// A host that hwloc makes up, with the kernel's part in binding threads played by this program.
#pragma once

#include <set>
#include <string>

namespace starling::tests {

using Cpus = std::set<int>;

Cpus cpus_between(int first, int last);

/// From now on the process runs on the synthetic `topology`, with no GPU, as under `taskset`.
void pretend_host(const std::string& topology, const Cpus& mask);

/// On that host, refuses to start a thread while so many that it has started are running.
void limit_threads(int most);

/// Binds the calling thread.
void bind_to(const Cpus& cpus);

/// The masks of the threads whose name begins so.
std::multiset<Cpus> masks_of_threads(const std::string& name);

}  // namespace starling::tests
