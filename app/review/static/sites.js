// The sites in the overview: what went wrong first, then a row for each.

import { count, firstOf, hint, html, link, percent, plural, row, table } from "./dom.js";
import { address } from "./session.js";

const FIRST_TROUBLES = 6;
const FIRST_SITES = 12;

export const shaded = (share, text, title = "") => html("td", { class: "shaded", "--share": share, title }, text);

// Sites that gave nothing, sites with stale values, and recent alerts, in that order.
export function troubles({ sites, alerts }) {
  const teach = (site) => site.kind === "pages" && site.pages > site.skipped && [address("#teach", { site: site.name }), "Teach it"];
  const stale = sites.filter((site) => site.stale);
  const isTold = (alert) => alert.kind === "stale" && stale.some((site) => site.name === alert.site);
  return [
    ...sites.filter((site) => !site.records && !site.stale)
      .map((site) => ({ kind: "No records", name: site.name, text: site.reason, action: teach(site) })),
    ...stale.map((site) => ({ kind: "Stale", name: site.name, text: `${plural(site.stale, "page keeps", "pages keep")} old values. ${site.reason ?? ""}`, action: teach(site) })),
    ...alerts.filter((alert) => !isTold(alert)).map((alert) => ({
      kind: "Alert", name: `${alert.name}, run ${alert.run_id}`, text: alert.message,
      action: alert.entity_id && [address("#entity", { id: alert.entity_id }), "Show"],
    })),
  ];
}

export function troubleList(run) {
  const found = troubles(run);
  if (!found.length) return html("p", { class: "yes" }, "Every site gave records, no value is stale, and there is no recent alert.");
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
    group("Alert", `${plural(alerts, "alert")} in the last 7 runs`),
  ];
}

export function siteTable({ sites, fill, fields }, quality) {
  const shares = new Map(fill.map((each) => [JSON.stringify([each.site, each.field]), each.fill]));
  const share = (site, field) => shares.get(JSON.stringify([site, field.name])) ?? 0;
  const rates = new Map(quality.filter((rate) => rate.field === null).map((rate) => [rate.site, rate]));
  const worth = (site) => (site.stale ? -1 : fields.reduce((sum, field) => sum + share(site.name, field), 0));
  const cells = (site) => [
    html("td", {}, rates.get(site)?.reviewed ? percent(rates.get(site).error_rate) : "–"),
    fields.map((field) => (share(site, field) ? shaded(share(site, field), percent(share(site, field))) : html("td", { class: "hint" }, "none"))),
  ];
  const line = (site) => row(link(address("#table", { site: site.name }), site.name), [html("td", {}, count(site.records)), cells(site.name)]);
  const merged = () => row(html("b", {}, "Merged"), [html("td", {}, count(sites.reduce((sum, site) => sum + site.records, 0))), cells(null)]);
  const ranked = sites.filter((site) => site.records || site.stale).sort((one, other) => worth(one) - worth(other));
  const columns = ["", "Records", "Errors", ...fields.map((field) => field.name)];
  return [
    firstOf(ranked, FIRST_SITES, line, (rows) => html("div", { class: "scrolls" }, table({ class: "grid" }, columns, [merged(), rows]))),
    hint("The share of records that have each field. The emptiest sites come first."),
  ];
}
