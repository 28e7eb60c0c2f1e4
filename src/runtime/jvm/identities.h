#pragma once

#include <map>
#include <set>

#include "conclevel/model/basics.h"

namespace conclevel::runtime::jvm {

// Gives each object that threads wait for a number that outlasts the collector's moving it. Nothing
// in an object tells it from another of its class, so one is followed through a thread that sleeps
// on it across the collection. Failing that, it is taken for an object that was lost in a
// collection, if class and waiting code are the same. Two objects never share a number between one
// collection and the next.
class Identities {
 public:
  // Any object may have moved.
  void collected();
  // The object with this number is now at `address`.
  void follow(Address id, Address address);
  // `type` and `site` stand for its class and for the code that waits. A new object is numbered
  // `wanted`, if that is free.
  Address identify(Address address, Address type, size_t site, Address wanted);

 private:
  struct Known {
    Address type = 0;
    Address address = 0;
    bool lost = false;
    std::set<size_t> sites;
  };

  Address recover(Address address, Address type, size_t site) const;

  std::map<Address, Known> by_id_;
  std::map<Address, Address> by_address_;  // of those seen since the last collection
};

}  // namespace conclevel::runtime::jvm
