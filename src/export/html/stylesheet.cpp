#include "src/export/html/parts.h"

namespace conclevel::html {

Markup stylesheet() {
  return {R"css(
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --text: #1b1f27; --soft: #5b6472; --rule: #dde1e8; --well: #eef0f4;
  --own: #ffdfae; --link: #1f62c4; --good: #2f9659; --bad: #dc3d43; --rest: #d3d8e0; --hue: #8d95a3;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d25; --text: #e7eaf0; --soft: #9aa4b4; --rule: #2e3541;
    --well: #242a35; --own: #664a22; --link: #7db3ff; --good: #46b574; --bad: #f2656a; --rest: #3b4352;
  }
}
.level0, .work { --hue: var(--good) } .level1 { --hue: #12a5a5 } .level2 { --hue: #d9a514 }
.level3 { --hue: #ee7f22 } .level4 { --hue: var(--bad) } .level5 { --hue: #b84fcf }
.kernel { --hue: #6f7bb5 } .polling { --hue: #a9b0dc } .queued { --hue: #b8946f }
.throttled { --hue: #86573a } .io { --hue: #3d92e0 } .sleep { --hue: #97c3e4 }
.unclassified { --hue: #8d95a3 } .idle { --hue: var(--rest) }

* { box-sizing: border-box; margin: 0; min-width: 0; print-color-adjust: exact }
body {
  max-width: 1200px; margin: auto; padding: 0 clamp(12px, 3vw, 32px) 32px; overflow-wrap: anywhere;
  background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif;
  font-variant-numeric: tabular-nums; -webkit-text-size-adjust: 100%;
}
main { display: grid; gap: 16px }
header { padding: 16px 0 12px; border-bottom: 1px solid var(--rule); font-size: 13px }
header span { margin-left: 8px }
header span, footer, small, .hint, dt, th, .axis { color: var(--soft) }
footer, small, .hint, .axis { font-size: 13px; font-weight: 400 }
h1 { font-size: clamp(23px, 3.4vw, 34px); line-height: 1.2; letter-spacing: -.015em }
h2 { font-size: 17px }
h3 { font-size: 14px; margin: 16px 0 6px }
h3:first-child { margin-top: 0 }
h3 small { margin-left: 6px }
a { color: var(--link); font-size: 13px; white-space: nowrap }
code, .stack { font: 12.5px/1.6 var(--mono) }
ul { padding-left: 18px }
summary { cursor: pointer }
i { font-style: normal }
.card { padding: clamp(14px, 2vw, 20px); border: 1px solid var(--rule); border-radius: 10px; background: var(--card) }
.card > h2 + *, .card > h2 + .hint + * { margin-top: 12px }
.card > h2 + .hint { margin-top: 0 }
.pair { display: grid; gap: 16px }
@media (min-width: 860px) { .pair { grid-template-columns: 1fr 1fr } .finding .pair { grid-template-columns: 3fr 2fr; gap: 32px } }
.chip {
  display: inline-block; padding: 0 8px; border-radius: 10px; font-size: 12.5px; font-weight: 600;
  background: color-mix(in srgb, var(--hue) 24%, transparent);
}

.top { padding-top: clamp(16px, 3vw, 28px) }
.state {
  display: flex; flex-wrap: wrap; gap: 4px 14px; align-items: center; margin-bottom: 8px; font-size: 17px;
  letter-spacing: 0; color: color-mix(in srgb, var(--hue) 78%, var(--text));
}
.ladder { display: flex; gap: 3px }
.ladder i {
  width: 22px; border-radius: 4px; font-size: 12px; line-height: 22px; text-align: center;
  color: var(--soft); background: color-mix(in srgb, var(--hue) 16%, transparent); font-weight: 400;
}
.ladder .on { background: var(--hue); color: #fff; font-weight: 700 }
.lead { margin-top: 10px }
.top .lead { max-width: 56em; font-size: clamp(16px, 1.8vw, 18px) }
.verdict { font-weight: 600 }
.figures { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 20px }
.figure { flex: 1 1 140px; padding: 12px 14px; border: 1px solid var(--rule); border-radius: 10px; background: var(--card) }
.figure > * { display: block }
.figure > span { font-size: 13px; font-weight: 600; color: var(--soft) }
.figure > b { font-size: clamp(22px, 2.6vw, 28px); line-height: 1.3 }
.figure:has(.scale) { flex: 1.6 1 220px; border-color: var(--good) }
.figure:has(.scale) > b { color: var(--good) }
.scale { display: block; position: relative; height: 8px; margin: 4px 0 6px; border-radius: 4px; background: var(--well) }
.scale i { position: absolute; height: 100%; border-radius: 4px }
.scale .now { background: var(--rest) }
.scale .range { background: var(--good); opacity: .45 }
.scale .mark { top: -3px; width: 3px; height: 14px; margin-left: -1px; background: var(--good) }
.scale .dot { top: -1px; width: 10px; height: 10px; margin-left: -5px; border-radius: 5px; background: var(--text) }

.graph { display: block; width: 100%; margin-inline: auto; font-size: 13px }
.graph text { fill: var(--text); stroke: none }
.node text { text-anchor: middle; font-weight: 600 }
.node .detail { font-size: 11.5px; font-weight: 400; fill: var(--soft) }
.node rect { fill: var(--well); stroke: var(--rest) }
.node.beyond rect { fill: var(--card); stroke: var(--soft); stroke-dasharray: 3 3 }
.node.limit rect { fill: color-mix(in srgb, var(--bad) 12%, var(--card)); stroke: var(--bad); stroke-width: 2 }
.node path { stroke-width: 3 }
.node .track { stroke: var(--rest) } .node .meter { stroke: var(--good) } .node.limit .meter { stroke: var(--bad) }
.arrow { color: var(--soft); stroke: currentColor; fill: none; font-size: 12px }
.arrow.limit { color: var(--bad) }
.arrow.held path { stroke-dasharray: 4 3 }
.arrow .head { fill: currentColor; stroke: none }
.arrow rect { fill: var(--card); stroke-width: 1 }
.arrow .label { text-anchor: middle; font-size: 11px }

.wait { padding: 8px 0; border-top: 1px solid var(--rule) }
.wait summary { display: grid; grid-template-columns: 46px 1fr; gap: 12px; list-style: none }
.wait summary::-webkit-details-marker { display: none }
.wait .mean { font-size: 17px; text-align: right }
.wait code, .changes code { display: block; margin-top: 2px }
.wait.idle { color: var(--soft) } .wait.idle .chip { background: var(--well) } .wait.idle .amount { display: none }
.wait > :not(summary) { margin: 6px 0 0 58px }
.amount { display: block; height: 4px; margin-top: 4px; border-radius: 2px; background: var(--hue) }
.stack { padding: 8px 10px; border-radius: 6px; background: var(--well); list-style: none }
.stack li { padding-left: 2ch; text-indent: -2ch }
.stack .library { color: var(--soft) }
.more > summary, .view > summary { padding: 6px 0; font-size: 14px; font-weight: 600 }

.flame { display: flow-root; margin-bottom: 8px; font-size: 12.5px }
.flame div { float: left; outline: none; cursor: pointer }
.flame p {
  overflow: hidden; white-space: nowrap; text-overflow: ellipsis; text-indent: 5px; line-height: 22px;
  margin-bottom: 1px; border-radius: 3px; background: var(--well); box-shadow: inset -1px 0 var(--card);
}
.flame .own { background: var(--own) }
.flame .cause { background: color-mix(in srgb, var(--hue) 50%, var(--card)); font-weight: 600 }
.flame small { display: none; color: inherit }
.flame p:hover { filter: brightness(1.08) saturate(1.3) }
.flame div:focus-within { width: 100% !important }
.flame div:focus-within:not(:focus) > div:not(:focus-within) { display: none }
.flame div:focus > p { white-space: normal; box-shadow: inset 0 0 0 2px var(--link) }
.flame div:focus > p small, .flame > div > p small { display: inline }

.bar { display: flex; gap: 2px; height: 24px; overflow: hidden; border-radius: 5px }
.bar.thin { height: 10px }
.bar i { background: var(--hue) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-top: 6px; padding: 0; font-size: 13px; list-style: none }
.legend li::before { content: ""; display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--hue) }
.timeline { display: grid; gap: 6px 14px; line-height: 1.3; align-items: center; font-size: 13px }
.timeline svg { width: 100%; height: 44px; border-radius: 4px; background: var(--well) }
.timeline path { fill: var(--hue) }
.axis { display: flex; justify-content: space-between }
@media (min-width: 700px) {
  .timeline { grid-template-columns: 150px 1fr } .timeline .axis { grid-column: 2 } .timeline small { display: block }
}
.phases { position: relative; height: 22px }
.phases span {
  position: absolute; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; text-indent: 6px;
  line-height: 22px; border-radius: 4px; background: color-mix(in srgb, var(--hue) 30%, transparent);
}

.finding { border-left: 4px solid var(--hue) }
.finding summary h2 { display: inline }
.finding[open] > summary { margin-bottom: 12px }
.advice { margin-bottom: 16px; padding: 12px 14px; border-radius: 8px; background: color-mix(in srgb, var(--good) 12%, transparent) }
.top .advice { margin: 16px 0 0 }
.advice h3 { margin-bottom: 2px }
dl { display: grid; gap: 0 16px; align-content: start; align-items: baseline }
dt { margin-top: 8px; font-size: 13px }
@media (min-width: 560px) { dl { grid-template-columns: 108px 1fr; gap: 4px 16px } dt { margin: 0 } dd { grid-column: 2 } }
.histogram, .bytes { display: grid; gap: 3px 10px; align-items: center; font-size: 12.5px; color: var(--soft) }
.histogram { grid-template-columns: auto 1fr 3em } .bytes { grid-template-columns: auto 1fr }
.histogram > span, .bytes > span { text-align: right }
.histogram i { display: block; height: 13px; border-radius: 2px; background: var(--hue) }
.bytes div {
  position: relative; height: 22px; overflow: hidden; border-radius: 3px;
  background: linear-gradient(90deg, var(--card) 1px, var(--well) 0) 0 / 12.5%;
}
.bytes i { position: absolute; overflow: hidden; line-height: 22px; text-align: center; color: #111; background: var(--hue) }

table { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 13px }
th, td { padding: 4px 6px 4px 0; text-align: left; vertical-align: top }
td { border-top: 1px solid var(--rule) }
th { font-weight: 400; width: 5em } th:nth-child(2), th:last-child { width: auto }
td .chip { font-weight: 400 }
@media (max-width: 559px) { th:first-child, td:first-child { display: none } }
)css"};
}

}  // namespace conclevel::html
