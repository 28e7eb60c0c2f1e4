// A flame graph, with callers above their callees. It is nested boxes, so that it takes any width,
// and the stylesheet zooms to the one that has the focus.
#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

// Together these bound the size of a graph.
constexpr size_t kDeepest = 64;
constexpr size_t kMostBoxes = 2000;
constexpr double kNarrowest = 0.001;
constexpr int kLongestName = 160;

struct FlameBox {
  std::string name;
  std::string style;  // its classes
  double seconds = 0;
  std::vector<FlameBox> callees;

  FlameBox& add(const std::string& callee, const std::string& classes, double amount) {
    auto found = std::ranges::find(callees, callee, &FlameBox::name);
    if (found == callees.end()) found = callees.insert(found, {callee, classes});
    found->seconds += amount;
    return *found;
  }
};

std::string cause_of(const StackCost& cost) {
  if (cost.finding != nullptr) return view::title_of(*cost.finding);
  const Waiting& group = *cost.waiting;
  return view::join({view::label_of(group.role), group.object ? group.object->name : ""}, ": ");
}

void add_stack(FlameBox& root, const StackCost& cost) {
  Stack frames = view::without_plumbing(cost.frames);
  if (frames.size() > kDeepest) {
    frames.resize(kDeepest);
    frames.back() = {.function = "(outer frames)", .library = true};
  }
  root.seconds += cost.seconds;
  FlameBox* box = &root;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    box = &box->add(view::brief(*frame), frame->library ? "library" : "own", cost.seconds);
  }
  box->add(view::shorten_names(cause_of(cost)), "cause " + hue_class(cost.finding, cost.waiting),
           cost.seconds);
}

void list_widths(const FlameBox& box, std::vector<double>& widths) {
  widths.push_back(box.seconds);
  for (const FlameBox& callee : box.callees) list_widths(callee, widths);
}

// Boxes must be wider than this to be drawn.
double least_width(const FlameBox& root) {
  std::vector<double> widths;
  list_widths(root, widths);
  std::ranges::sort(widths, std::greater());
  return std::max(kNarrowest * root.seconds, widths.size() > kMostBoxes ? widths[kMostBoxes] : 0);
}

Markup flame_boxes(FlameBox& box, double caller, double total, double least) {
  std::ranges::stable_sort(box.callees, std::greater(), &FlameBox::seconds);
  Markup callees;
  for (FlameBox& callee : box.callees) {
    if (callee.seconds > least) callees += flame_boxes(callee, box.seconds, total, least);
  }
  const std::string name = view::Line({.unicode = true}, box.name).clip(kLongestName).text();
  // Rounded down, so that a row never adds up to more than its caller.
  const double width = static_cast<int>(100 * percent(box.seconds, caller)) / 100.0;
  return tag(
      R"(<div tabindex="{0}" style="width:{1}%"><p class="{2}" title="{3}: {4}, {5}">{3}<small> {4}, {5}</small></p>{6}</div>)",
      box.seconds > total / 10 ? 0 : -1, width, box.style, name, human_duration(box.seconds),
      human_share(box.seconds / total), callees);
}

}  // namespace

Markup flame_graph(const std::vector<StackCost>& costs) {
  FlameBox root{"in all", "library"};
  for (const StackCost& cost : costs) {
    if (cost.seconds > 0) add_stack(root, cost);
  }
  if (root.callees.empty()) return {};
  return tag(R"(<div class="flame">{}</div>)",
             flame_boxes(root, root.seconds, root.seconds, least_width(root)));
}

}  // namespace conclevel::html
