// Writes pages.json: invented places, as each framework's own serialiser writes them. The tags around are ours.
//
// Copy this folder elsewhere, and there:
//   npm install --legacy-peer-deps devalue@6 @nuxt/devalue@2 turbo-stream@2 jsesc@3 @apollo/client@3 graphql@16 \
//     react@19 react-dom@19 react-server-dom-webpack@19
//   NODE_ENV=production node --conditions react-server make.mjs
import { writeFileSync } from "node:fs";
import apollo from "@apollo/client/cache/cache.cjs";
import nuxtDevalue from "@nuxt/devalue";
import { stringify, uneval } from "devalue";
import { parse } from "graphql";
import jsesc from "jsesc";
import { createElement as h } from "react";
import { registerClientReference, renderToReadableStream } from "react-server-dom-webpack/server.edge";
import { encode } from "turbo-stream";

const NAMES = ["Juniper Table", "Kestrel & Oak", "青石小馆", "L'Orme \"Bleu\"", "Tidewater Grill", "Mossy Ladle"];
const TOWNS = ["Ardle", "Brenmoor"].map((name, id) => ({ id, name }));
const scriptSafe = (value) => JSON.stringify(value).replaceAll("<", "\\u003c");

function place(n) {
  return {
    id: 40 + 7 * n,
    name: NAMES[n],
    phone: n === 5 ? null : `+1 202 555 01${n}${9 - n}`,
    price: `$${12 + 3 * n}.50`,
    tags: ["garden", "vegan", "late"].slice(0, n % 4),
    about: `${NAMES[n]} 🍜 </script>\n${"河边的小店。".repeat(n === 2 ? 180 : 1)}`,
    town: TOWNS[n % 2],
  };
}

// On later pages another place comes first. The town is shared, and the menu refers back to its place.
function state(n, rich = true) {
  const own = place(n);
  if (rich) {
    Object.assign(own, { opened: new Date(Date.UTC(2020, n, 3)), rooms: new Set(["hall"]), hours: new Map([["mon", "9-17"]]) });
    own.menu = { title: "Lunch", place: own };
  }
  return { ...(n >= 4 && { recent: [place(n - 4)] }), place: own, town: own.town };
}

// Streams are cut every so many characters, wherever that falls.
async function chunks(stream) {
  const characters = [...(await new Response(stream).text())];
  return Array.from({ length: Math.ceil(characters.length / 211) }, (_, at) => characters.slice(at * 211, at * 211 + 211).join(""));
}

class Reactive {
  constructor(value) {
    this.value = value;
  }
}

const FIELDS = "id name phone price tags about town { id name }";
const FRAMEWORKS = {
  async next(n) {
    const Card = registerClientReference(() => {}, "card", "default");
    const { recent, place } = state(n);
    const Later = async () => h(Card, { place });
    const tree = h("main", { className: "page" }, recent && h(Card, { recent }), h(Later), h(Card, { town: place.town }));
    const stream = renderToReadableStream(tree, { "card#default": { id: "41", chunks: [], name: "default" } });
    const pushes = (await chunks(stream)).map((chunk) => `<script>self.__next_f.push(${scriptSafe([1, chunk])})</script>`);
    return `<script>(self.__next_f=self.__next_f||[]).push([0])</script>${pushes.join("")}`;
  },
  nuxt2: (n) => `<script>window.__NUXT__=${nuxtDevalue({ layout: "default", data: [state(n)], error: null })};</script>`,
  nuxt3(n) {
    const payload = new Reactive({ data: new Reactive(state(n)), serverRendered: true });
    const cells = stringify(payload, { ShallowReactive: (value) => value instanceof Reactive && value.value });
    return `<script type="application/json" data-nuxt-data="nuxt-app" id="__NUXT_DATA__">${cells}</script>`;
  },
  sveltekit(n) {
    const start = `kit.start(app, element, {node_ids: [0, 2], data: [null,{type:"data",data:${uneval(state(n))},uses:{}}], form: null});`;
    return `<script>{Promise.all([import("./start.js"), import("./app.js")]).then(([kit, app]) => {${start}});}</script>`;
  },
  async react_router(n) {
    const { place, ...rest } = state(n);
    const stream = encode({ loaderData: { "routes/place": { ...rest, place: Promise.resolve(place) } }, errors: null });
    const enqueue = (chunk) => `<script>window.__reactRouterContext.streamController.enqueue(${scriptSafe(chunk)});</script>`;
    return (await chunks(stream)).map(enqueue).join("");
  },
  apollo(n) {
    const cache = new apollo.InMemoryCache();
    const typed = (own) => ({ __typename: "Place", ...own, town: { __typename: "Town", ...own.town } });
    if (n >= 4) cache.writeFragment({ fragment: parse(`fragment Seen on Place { ${FIELDS} }`), data: typed(place(n - 4)) });
    cache.writeQuery({ query: parse(`{ place(id: ${place(n).id}) { ${FIELDS} } }`), data: { place: typed(place(n)) } });
    return `<script>window.__APOLLO_STATE__=${scriptSafe(cache.extract())}</script>`;
  },
  jsesc: (n) => `<script>window.state = JSON.parse(${jsesc(JSON.stringify(state(n, false)), { wrap: true, isScriptContext: true })});</script>`,
};

const pages = {};
for (const [name, write] of Object.entries(FRAMEWORKS)) pages[name] = await Promise.all(NAMES.map((_, n) => write(n)));
writeFileSync("pages.json", JSON.stringify({ places: NAMES.map((_, n) => place(n)), pages }, null, 1) + "\n");
