#pragma once

#include <bpf/libbpf.h>

#include <memory>

#include "conclevel/base/error.h"

namespace conclevel {

struct LinkCloser {
  void operator()(bpf_link* link) const { bpf_link__destroy(link); }
};
// Keeps a BPF program attached.
using Link = std::unique_ptr<bpf_link, LinkCloser>;

inline Link attach_or_throw(const bpf_program* program) {
  Link link(bpf_program__attach(program));
  if (!link) throw errno_error(std::string("cannot attach ") + bpf_program__section_name(program));
  return link;
}

}  // namespace conclevel
