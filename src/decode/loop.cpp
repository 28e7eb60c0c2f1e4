#include "src/decode/loop.h"

#include <bit>
#include <deque>
#include <set>

namespace conclevel::decode {
namespace {

// The search is breadth first, so this finds every small loop before it gives up.
constexpr size_t kMaxExplored = 160;

struct Visit {
  const Instruction* instruction = nullptr;
  Address from = 0;  // on a shortest path from the start
  std::vector<Address> successors;
};
using Graph = std::map<Address, Visit>;

std::vector<Address> successors_of(Code& code, const Instruction& one) {
  if (one.flow == Flow::next || one.flow == Flow::call) return {one.end()};
  if (one.flow == Flow::jump) return {one.target};
  if (one.flow != Flow::branch) return {};
  // The retry of a failed store-exclusive is part of one atomic operation, and no wait.
  const size_t step = code.front_end().fixed_length;
  const Instruction* before = step ? code.at(one.at - step) : nullptr;
  if (before && before->exclusive && before->stores && (before->writes & one.reads)) {
    return {one.taken_if_zero ? one.target : one.end()};
  }
  return {one.end(), one.target};
}

// Also gives the last instruction of the shortest way back to `ip`, if there is a way.
std::optional<Address> explore(Code& code, Address ip, const Loop::Filter& allowed, Graph& graph) {
  std::optional<Address> closing;
  std::deque<std::pair<Address, Address>> queue{{ip, ip}};
  for (; !queue.empty() && graph.size() < kMaxExplored; queue.pop_front()) {
    const auto [at, from] = queue.front();
    const Instruction* one = graph.contains(at) ? nullptr : code.at(at);
    if (!one || !allowed(*one)) continue;
    const Visit& visit = graph[at] = {one, from, successors_of(code, *one)};
    for (const Address next : visit.successors) {
      if (next == ip && !closing) closing = at;
      queue.emplace_back(next, at);
    }
  }
  return closing;
}

std::set<Address> all_that_reach(const Graph& graph, Address ip) {
  std::set<Address> body{ip};
  for (size_t known = 0; known != body.size();) {
    known = body.size();
    for (auto visit = graph.rbegin(); visit != graph.rend(); ++visit) {
      for (const Address next : visit->second.successors) {
        if (body.contains(next)) body.insert(visit->first);
      }
    }
  }
  return body;
}

std::set<Address> shortest_cycle(const Graph& graph, Address ip, Address closing) {
  std::set<Address> body{ip};
  for (Address at = closing; at != ip; at = graph.at(at).from) body.insert(at);
  return body;
}

}  // namespace

std::optional<Loop> Loop::through(Code& code, Address ip, const Filter& allowed, Extent extent) {
  Graph graph;
  const std::optional<Address> closing = explore(code, ip, allowed, graph);
  if (!closing) return std::nullopt;
  const std::set<Address> body =
      extent == Extent::widest ? all_that_reach(graph, ip) : shortest_cycle(graph, ip, *closing);
  if (body.size() > kMaxLoopSize) return std::nullopt;

  Loop loop;
  loop.nodes_.resize(body.size());
  size_t index = 0;
  for (const Address at : body) {
    const Visit& visit = graph.at(at);
    loop.nodes_[index].instruction = visit.instruction;
    for (const Address next : visit.successors) {
      if (const auto inside = body.find(next); inside != body.end()) {
        loop.nodes_[std::distance(body.begin(), inside)].predecessors |= member(index);
      } else {
        loop.nodes_[index].exit = next;
      }
    }
    ++index;
  }
  loop.trace_values();
  return loop;
}

// Sets only grow, so this reaches a fixed point.
void Loop::trace_values() {
  for (bool changed = true; changed;) {
    changed = false;
    for (Node& node : nodes_) {
      for (Members rest = node.predecessors; rest; rest &= rest - 1) {
        const size_t from = std::countr_zero(rest);
        const Members result = inputs(from) | member(from);
        for (Register reg = 0; reg < kRegisterCount; ++reg) {
          const bool written = (*this)[from].writes & only(reg);
          const Members arriving = written ? result : nodes_[from].sources[reg];
          changed |= (arriving & ~node.sources[reg]) != 0;
          node.sources[reg] |= arriving;
        }
      }
    }
  }
}

Members Loop::where(const std::function<bool(const Instruction&)>& test) const {
  Members found = 0;
  for (size_t i = 0; i < size(); ++i) {
    if (test((*this)[i])) found |= member(i);
  }
  return found;
}

Members Loop::sources(size_t index, RegisterSet registers) const {
  Members found = 0;
  for (; registers; registers &= registers - 1) {
    found |= nodes_[index].sources[std::countr_zero(registers)];
  }
  return found;
}

Members Loop::address_sources(size_t index) const {
  const std::optional<Formula>& address = (*this)[index].address;
  return address ? sources(index, address->registers()) : 0;
}

Members Loop::inputs(size_t index) const {
  const Instruction& one = (*this)[index];
  return sources(index, one.reads) | address_sources(index) | (one.loads ? member(index) : 0);
}

Members Loop::carried() const {
  Members found = 0;
  for (size_t i = 0; i < size(); ++i) {
    found |= (sources(i, (*this)[i].reads) | address_sources(i)) & member(i);
  }
  return found;
}

}  // namespace conclevel::decode
