// What every page has, and the boxes that its parts stand in.
#include "src/export/html/parts.h"

namespace conclevel::html {

// The policy is a second guard: were a name ever taken for markup, it could run and fetch nothing.
std::string page(const std::string& title, const std::string& subtitle, const Markup& body) {
  return tag(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header><b>conclevel</b> <span>{}</span></header>
<main>
{}
</main>
</body>
</html>
)",
             title, stylesheet(), subtitle, body)
      .source;
}

Markup card(std::string_view heading, std::string_view hint, const Markup& body) {
  if (body.empty()) return {};
  return tag(R"(<section class="card"><h2>{}</h2>{}{}</section>)"
             "\n",
             heading, hint.empty() ? Markup() : tag(R"(<p class="hint">{}</p>)", hint), body);
}

Markup side_by_side(const Markup& left, const Markup& right) {
  if (left.empty() || right.empty()) return tag("{}{}", left, right);
  return tag(R"(<div class="pair">{}{}</div>)", left, right);
}

Markup bullet_list(const std::vector<std::string>& sentences) {
  Markup items;
  for (const std::string& sentence : sentences) items += tag("<li>{}</li>", sentence);
  return items.empty() ? items : tag("<ul>{}</ul>", items);
}

std::string hue_class(State state, std::optional<int> level) {
  if (state == State::deadlock || state == State::stuck) return "level5";
  return level ? fmt::format("level{}", *level) : "unclassified";
}

std::string hue_class(const Finding* finding, const Waiting* waiting) {
  if (finding != nullptr) return hue_class(State::classified, finding->level);
  const Role role = waiting != nullptr ? waiting->role : Role::unknown;
  if (role == Role::io) return "io";
  if (role == Role::timer) return "sleep";
  return role == Role::work ? "idle" : "unclassified";
}

}  // namespace conclevel::html
