#pragma once

#include <map>

#include "src/target/module.h"

namespace conclevel::target {

// A process's mappings and modules. A lookup that misses reads the memory map again, at a limited
// rate, so any lookup invalidates the pointers that earlier ones returned.
class AddressSpace {
 public:
  using Modules = std::map<Address, std::unique_ptr<Module>>;  // by the start of their code

  AddressSpace(Process& process, Notes& notes, bool debuginfod);

  void refresh();
  // Changes when a module comes or goes, and with it the meaning of addresses.
  unsigned generation() const { return generation_; }
  const Modules& modules() const { return modules_; }

  const Mapping* mapping_at(Address address);
  // This one never reads the map again.
  const Mapping* known_mapping_at(Address address) const;
  bool is_code(Address address);
  Module* module_with_code(Address address);
  Module* module_with_data(Address address);
  // For what is in no module: "heap", "stack" and so on. Empty if nothing is mapped.
  std::string region_of(Address address);

 private:
  void refresh_if_due();
  Module* known_module_with_code(Address address);
  Module* known_module_with_data(Address address);

  Process& process_;
  Notes& notes_;
  bool debuginfod_;
  std::vector<Mapping> mappings_;
  Modules modules_;
  unsigned generation_ = 0;
  double next_refresh_ = 0;
};

}  // namespace conclevel::target
