// The overview: what went wrong, headline figures, charts, and the spreadsheet.

import { byId, count, empty, firstOf, hint, html, interval, percent, row, show, svg, table } from "./dom.js";
import { complain, inTurn, record, say, session } from "./session.js";
import { shaded, siteTable, troubleList } from "./sites.js";

// More sites than this make a matrix that nobody can read.
const MATRIX_SITES = 6;
const FIRST_ROWS = 8;

const figure = (label, value, note) =>
  html("section", { class: "figure" }, html("h2", {}, label), html("strong", {}, value), hint(note));

const chart = (id, title, ...content) =>
  html("section", { id, class: "chart", tabindex: 0, "aria-label": title }, html("h2", {}, title), content);

// A round step that parts `most` into about four.
function step(most) {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return power * [1, 2, 5, 10].find((times) => power * times >= most / 5);
}

function curve({ curve: points, coverage: [coverage] }) {
  if (!points.length) return empty("No entities yet", "No site gave a record.");
  const [left, right, top, bottom] = [56, 548, 22, 196];
  const estimated = coverage.estimated !== null;
  // A very wide interval must not flatten the bars.
  const highest = Math.max(estimated ? Math.min(coverage.upper, 2 * coverage.estimated) : 0, coverage.observed, 4);
  const tick = step(highest);
  const ticks = Array.from({ length: Math.floor(highest / tick) + 2 }, (_, n) => n * tick);
  const y = (value) => bottom - (bottom - top) * Math.min(value / ticks.at(-1), 1);
  const slot = (right - left) / points.length;
  const width = Math.min(slot * 0.6, 64);
  const room = Math.floor(slot / 7);
  const level = (value, name) => svg("line", { x1: left, x2: right, y1: y(value), y2: y(value), class: name });
  const label = (x, at, anchor, text, name = "") => svg("text", { x, y: at, "text-anchor": anchor, class: name }, text);
  const band = (x, across, from, to, name) =>
    svg("rect", { x, width: across, y: y(to), height: y(from) - y(to), class: name });
  const described = (point) => `${point.site} adds ${count(point.added)}, making ${count(point.entities)}`;
  const estimate = estimated && `Estimated ${count(coverage.estimated)} (${count(coverage.lower)} to ${count(coverage.upper)})`;

  const bars = points.map((point, n) => {
    const x = left + slot * (n + 0.5);
    const name = point.site.length > room ? `${point.site.slice(0, room - 1)}…` : point.site;
    return svg("g", {},
      svg("title", {}, described(point)),
      band(x - width / 2, width, 0, point.entities - point.added, "earlier"),
      band(x - width / 2, width, point.entities - point.added, point.entities, "added"),
      room > 4 && [label(x, bottom + 16, "middle", name), label(x, bottom + 31, "middle", `+${count(point.added)}`, "strong")]);
  });
  return [
    svg("svg", { viewBox: "0 0 560 232", role: "img", "aria-label": [...points.map(described), estimate || ""].join(". ") },
      ticks.map((value) => [level(value, "grid"), label(left - 8, y(value) + 4, "end", count(value))]),
      estimated && band(left, right - left, coverage.lower, coverage.upper, "range"),
      bars,
      estimated && [level(coverage.estimated, "estimate"), label(left + 6, y(coverage.upper) - 6, "start", estimate, "strong")]),
    hint(coverage.note),
    coverage.warning && html("p", { class: "warning" }, coverage.warning),
  ];
}

function closestSites(sites, pairs) {
  const closest = new Map();
  for (const pair of pairs) {
    if (pair.site !== pair.other_site && pair.shared > (closest.get(pair.site)?.shared ?? 0)) closest.set(pair.site, pair);
  }
  const line = (own) => {
    const pair = closest.get(own.site);
    const shares = html("td", {}, pair ? `${pair.other_site} (${percent(pair.share)})` : "none");
    return row(own.site, [html("td", {}, count(own.entities)), html("td", {}, count(own.only_here)), shares]);
  };
  return firstOf(sites, FIRST_ROWS, line, (rows) => table({ class: "grid" }, ["", "Entities", "Only here", "Shares most with"], rows));
}

function overlap({ site_coverage: sites, overlap: pairs }) {
  if (sites.length < 2) return empty("Nothing to compare", "Overlap needs two sites with records.");
  if (sites.length > MATRIX_SITES) return closestSites(sites, pairs);
  const cell = (own, other) => {
    if (own === other) return html("td", { class: "own" }, count(own.entities));
    const { share = 0, shared = 0 } = pairs.find((pair) => pair.site === own.site && pair.other_site === other.site) ?? {};
    return shaded(share, percent(share), `${count(shared)} in common`);
  };
  const rows = sites.map((own) =>
    row(own.site, [sites.map((other) => cell(own, other)), html("td", {}, count(own.only_here))]));
  return [
    table({ class: "grid" }, ["", ...sites.map((site) => site.site), "Only here"], rows),
    hint("The share of a row’s entities that the column’s site has too. The diagonal is each site’s count."),
  ];
}

function errorRates([overall, ...parts]) {
  if (!overall.reviewed) return empty("Not measured yet", "Review some of the sample, and the rates appear here.");
  const line = (name, rate) => row(name, [
    html("td", { class: "whisker", "--lower": rate.lower, "--upper": rate.upper, "--rate": rate.error_rate }, html("div")),
    html("td", {}, html("b", {}, percent(rate.error_rate))),
    html("td", { class: "hint" }, interval(rate)),
    html("td", { class: "hint" }, `${rate.wrong} of ${rate.reviewed}`),
  ]);
  const group = (title, rates, name) => rates.length > 0 && [
    html("tr", {}, html("th", { colspan: 5, class: "group" }, title)),
    rates.map((rate) => line(name(rate), rate)),
  ];
  const worstFirst = (rates) => rates.filter((rate) => rate.reviewed).sort((a, b) => b.error_rate - a.error_rate).slice(0, FIRST_ROWS);
  const faulty = parts.filter((rate) => rate.site !== null && rate.field !== null && rate.wrong);
  return [
    table({ class: "rates" }, ["", "0 to 100%", "Rate", "95% interval", "Wrong"], [
      line("All", overall),
      group("Where errors were found", worstFirst(faulty), (r) => `${r.site} · ${r.field}`),
      group("By site", worstFirst(parts.filter((rate) => rate.field === null)), (rate) => rate.site),
      group("By field", worstFirst(parts.filter((rate) => rate.site === null)), (rate) => rate.field),
    ]),
    hint(`From the random sample alone, weighted by the number of values of each site and field. Each group shows its ${FIRST_ROWS} worst.`),
  ];
}

function showOverview() {
  const { run, progress: { quality } } = session;
  const [coverage] = run.coverage;
  const [overall] = quality;
  show(byId("troubles"), troubleList(run, quality));
  show(byId("figures"),
    figure("Entities found", count(coverage.observed), `on ${run.site_coverage.length} of ${run.sites.length} sites`),
    coverage.estimated === null ? figure("Coverage", "–", "no estimate")
      : figure("Coverage", percent(coverage.coverage), `of an estimated ${count(coverage.estimated)}`),
    overall.reviewed ? figure("Error rate", percent(overall.error_rate), `95% interval: ${interval(overall)}`)
      : figure("Error rate", "–", "not measured yet"),
    figure("Sample reviewed", count(overall.reviewed), `of ${count(overall.sampled)}, drawn from ${count(overall.facts)} values`));
  show(byId("charts"),
    run.fill.length > 0 && chart("fill", "Sites", siteTable(run, quality)),
    chart("curve", "Entities found as sites are added", curve(run)),
    chart("overlap", "Overlap between sites", overlap(run)),
    chart("errors", "Error rates", errorRates(quality)));
}

async function upload(file) {
  const suffix = /\.(csv|tsv|xlsx|ods)$/i.exec(file.name)?.[1].toLowerCase();
  if (!suffix) throw new Error(`${file.name} is not a CSV, xlsx or ods file.`);
  complain();
  const { imported, unchanged, conflicts } = await record(`sheet.${suffix}`, file);
  say(`${file.name}: ${count(imported)} new, ${count(unchanged)} unchanged`);
  if (conflicts.length) throw new Error(conflicts.join("\n"));
}

byId("sheet").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) inTurn(() => upload(file).finally(() => (target.value = "")));
});

export const overview = { element: "overview", open: showOverview, update: showOverview };
