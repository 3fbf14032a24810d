// The sites in the overview: what went wrong first, then a row for each.

import { count, firstOf, hint, html, link, percent, plural, row, table } from "./dom.js";
import { address } from "./session.js";

const FIRST_TROUBLES = 6;
const FIRST_SITES = 12;
// A site's index and about pages give no record either, but they are seldom more than this share.
const USUAL_BARREN = 0.2;
const HIGH_ERROR_RATE = 0.1;

export const shaded = (share, text, title = "") => html("td", { class: "shaded", "--share": share, title }, text);

const teach = (site, page) => site.kind === "pages" && site.pages > site.skipped && [address("#teach", { site: site.name, page }), "Teach it"];

function siteTrouble(site) {
  const { name, records, stale, barren, pages, reason } = site;
  if (stale) return { kind: "Stale", name, text: `${plural(stale, "page keeps", "pages keep")} old values. ${reason ?? ""}`, action: teach(site) };
  if (!records) return { kind: "No records", name, text: reason, action: teach(site) };
  const text = `${count(barren)} of ${plural(pages, "page")} gave no record, such as ${site.example}.`;
  return barren > USUAL_BARREN * pages && { kind: "Gaps", name, text, action: teach(site, site.example) };
}

// The whole table's rate is named only if no site's field explains it.
function errorTroubles([overall, ...parts]) {
  const isHigh = (rate) => rate.wrong > 0 && rate.error_rate >= HIGH_ERROR_RATE;
  const strata = parts.filter((rate) => rate.site !== null && rate.field !== null && isHigh(rate));
  return (strata.length ? strata : [overall].filter(isHigh)).sort((left, right) => right.error_rate - left.error_rate).map((rate) => ({
    kind: "Errors", name: rate.site === null ? "All sites" : `${rate.site} · ${rate.field}`,
    text: `The error rate is ${percent(rate.error_rate)}: ${rate.wrong} of ${plural(rate.reviewed, "reviewed value")} wrong.`,
  }));
}

// Each site is named once for its pages, and its alerts on those are left out.
export function troubles({ sites, alerts }, quality) {
  const ofSites = sites.map(siteTrouble).filter(Boolean);
  const isTold = (alert) => ["stale", "empty"].includes(alert.kind) && ofSites.some(({ name }) => name === alert.site);
  return [
    ...ofSites,
    ...errorTroubles(quality),
    ...alerts.filter((alert) => !isTold(alert)).map((alert) => ({
      kind: "Alert", name: `${alert.name}, run ${alert.run_id}`, text: alert.message,
      action: alert.entity_id && [address("#entity", { id: alert.entity_id }), "Show"],
    })),
  ];
}

export function troubleList(run, quality) {
  const found = troubles(run, quality);
  const total = (part) => run.sites.reduce((sum, site) => sum + site[part], 0);
  const giving = `${count(total("pages") - total("barren"))} of ${plural(total("pages"), "page")} gave records.`;
  if (!found.length) return html("p", { class: "yes" }, `${giving} No value is stale, and there is no recent alert.`);
  const number = (kind) => found.filter((each) => each.kind === kind).length;
  const alerts = number("Alert") + (run.alerts[0]?.total ?? 0) - run.alerts.length;
  const line = ({ kind, name, text, action }) => html("li", {},
    html("span", { class: "tag bad" }, kind), html("b", {}, name), action && link(...action), hint(text));
  const group = (kind, title) => number(kind) > 0 && [html("h3", {}, title),
    firstOf(found.filter((each) => each.kind === kind), number(kind) === found.length ? FIRST_TROUBLES : FIRST_TROUBLES / 2, line,
      (lines) => html("ul", { class: "troubles" }, lines))];
  return [
    group("No records", `${plural(number("No records"), "site")} gave nothing`),
    group("Stale", `${plural(number("Stale"), "site has", "sites have")} stale values`),
    group("Gaps", `${plural(number("Gaps"), "site has", "sites have")} many pages without a record`),
    group("Errors", "The sample shows many wrong values"),
    group("Alert", `${plural(alerts, "alert")} in the last 7 runs`),
  ];
}

export function siteTable({ sites, fill, fields, runs }, quality) {
  const shares = new Map(fill.map((each) => [JSON.stringify([each.site, each.field]), each.fill]));
  const share = (site, field) => shares.get(JSON.stringify([site, field.name])) ?? 0;
  const rates = new Map(quality.filter((rate) => rate.field === null).map((rate) => [rate.site, rate]));
  const worth = (site) => (site.stale ? -1 : fields.reduce((sum, field) => sum + share(site.name, field), 0));
  const cells = (site) => [
    html("td", {}, rates.get(site)?.reviewed ? percent(rates.get(site).error_rate) : "–"),
    fields.map((field) => (share(site, field) ? shaded(share(site, field), percent(share(site, field))) : html("td", { class: "hint" }, "none"))),
  ];
  const line = (site) => row(link(address("#table", { site: site.name }), site.name), [html("td", {}, count(site.records)), cells(site.name)]);
  const merged = () => row(html("b", {}, "Merged"), [html("td", {}, count(runs[0].entities)), cells(null)]);
  const ranked = sites.filter((site) => site.records || site.stale).sort((left, right) => worth(left) - worth(right));
  const columns = ["", "Records", "Errors", ...fields.map((field) => field.name)];
  return [
    firstOf(ranked, FIRST_SITES, line, (rows) => html("div", { class: "scrolls" }, table({ class: "grid" }, columns, [merged(), rows]))),
    hint("The share of a site’s entities for which it gives each field. Merged counts the table’s rows. The emptiest sites come first."),
  ];
}
