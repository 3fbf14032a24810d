// What the crawler does within a page. Evaluating this gives an object whose methods gathering.py calls.
// `forms` is what forms.js gives.
forms => {
  const MORE = new RegExp(
    String.raw`^[\s+]*((load|show|see|view) (\d+ )?more( \w+)?|more( results)?|mehr (laden|anzeigen)` +
    String.raw`|(voir|afficher) plus|(点击)?(加载|查看|显示|載入)更多)[\s.…+»›>]*$`, 'i');
  const NEXT = new RegExp(
    String.raw`^((go to )?next( page| \d+| results)?|older|weiter|nächste( seite)?|(page )?suivante?|siguiente` +
    String.raw`|próxim[ao]|avanti|volgende|далее|下一?[页頁]|后页|次へ|次のページ|다음)[\s>›»→❯]*$`, 'i');
  const ARROW = /^[>›→❯▶]$|^(chevron_right|navigate_next)$/;
  const LEAP = /^(»|>>|…|\.\.\.)$/;  // to the next few numbers, or to the last page
  const NEXT_CLASS = /(^|[\s_-])next($|[\s_-])/i;
  const PAGER = /pagin|pager|paging|pages\b|分页/i;
  const NO_PAGER = new RegExp(
    String.raw`carousel|swiper|slick|lightbox|picker|wizard|stepper|checkout|quantity|(?<![a-z])` +
    String.raw`(cart|basket|slider?|slideshow|gallery|calendar|quiz|survey|rating|stars?|vote|qty|variants?|player)(?![a-z])`, 'i');
  const CONTROLS = 'button, a, input[type=button], input[type=submit], [role=button], [role=link], [onclick]';
  const NAMES_A_PAGE = /page|seite|[页頁]|ページ/i;
  // A control's purpose shows in the names of this many elements around it.
  const CONTEXT_DEPTH = 4;
  // A step shows a little of the last screen again, so that no row falls between two.
  const STEP_SHARE = 0.8;

  // A page learns of a scroll when it is next drawn.
  const drawn = async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame); };
  const scrollTo = (box, top) => box.scrollTo({top, behavior: 'instant'});

  function shadowRoots(root = document) {
    const own = [...root.querySelectorAll('*')].map(node => node.shadowRoot).filter(Boolean);
    return own.flatMap(shadow => [shadow, ...shadowRoots(shadow)]);
  }
  const all = css => [document, ...shadowRoots()].flatMap(root => [...root.querySelectorAll(css)]);

  function scrollBoxes() {
    const boxes = [document.scrollingElement, ...all('body, body :not(textarea, select)')];
    return boxes.filter(box => box && box.scrollHeight > box.clientHeight && box.clientHeight > 0);
  }

  // Controls

  const label = node => (node.textContent || node.value || '').trim();
  const names = node => ['class', 'id', 'aria-label', 'rel'].map(name => node.getAttribute(name) || '').join(' ');

  // 'pager', 'other' or null, as the nearest element that has a telling name says.
  function purpose(node) {
    for (let depth = 0; node && node !== document.body && depth < CONTEXT_DEPTH; depth++) {
      if (NO_PAGER.test(names(node))) return 'other';
      if (PAGER.test(names(node))) return 'pager';
      node = node.parentElement;
    }
    return null;
  }

  function canPress(node) {
    const isOff = node.closest(':disabled, [aria-disabled=true], .disabled, .is-disabled');
    return !isOff && node.getClientRects().length > 0;
  }

  const submits = node => Boolean(node.form) && node.type === 'submit';

  // The crawler follows such a link by itself.
  function leadsElsewhere(node) {
    const link = node.closest('a[href]');
    if (!link || !/^https?:/.test(link.href)) return false;
    const address = url => url.replace(/#(?![/!].).*/, '');
    return address(link.href) !== address(location.href);
  }

  function neighbours(node) {
    const group = node.parentElement?.childElementCount > 1 ? node.parentElement : node.parentElement?.parentElement;
    return [...group?.children ?? []];
  }

  function isAmongNumbers(node, number) {
    const labels = neighbours(node).map(label);
    return labels.includes(String(number - 1)) || labels.includes(String(number + 1));
  }

  // How sure it is that a control leads to the page of this number: 0 is the surest, and -1 is not at all.
  function rankAsPager(node, number) {
    const text = label(node), described = node.getAttribute('aria-label') || node.title || '';
    if (text === String(number)) return isAmongNumbers(node, number) ? 0 : -1;
    if (NEXT.test(text) || NEXT.test(described)) return 1;
    if (ARROW.test(text) || (!text && NEXT_CLASS.test(names(node)))) return 2;
    return LEAP.test(text) && purpose(node) === 'pager' ? 3 : -1;
  }

  // Sizes and scores are numbers too, but all of them can be pressed, and none has a "Next" beside it.
  function isPageNumber(node) {
    const isLive = item => [item, ...item.querySelectorAll('*')].some(part => part.matches(CONTROLS) && canPress(part));
    const isThisPage = item => Number(label(item)) === Number(label(node)) - 1 && !isLive(item);
    return neighbours(node).some(item => isThisPage(item) || NEXT.test(label(item)) || ARROW.test(label(item)));
  }

  // A plain "Next" may as well go on to the next step of an order.
  const isSurelyPager = (node, rank) =>
    purpose(node) === 'pager' || NAMES_A_PAGE.test(label(node)) || (rank === 0 && isPageNumber(node));

  function isSafeToPress(node, rank) {
    const form = node.form ?? node.closest('form');
    if (!form || isSurelyPager(node, rank)) return true;
    return !forms.doesMoreThanPage(form) && (!submits(node) || forms.hasPageField(form));
  }

  let pressedSurePager = false;

  function pagerControls(number) {
    const looksPressable = node => node.matches(CONTROLS) || getComputedStyle(node).cursor === 'pointer';
    const ranked = all(`${CONTROLS}, li, span, div`)
      .filter(node => node.childElementCount <= 3)
      .map(node => ({node, rank: rankAsPager(node, number)}))
      .filter(({node, rank}) => rank >= 0 && !node.querySelector(CONTROLS) && purpose(node) !== 'other')
      .filter(({node, rank}) => isSafeToPress(node, rank))
      .filter(({node}) => canPress(node) && (looksPressable(node) || purpose(node) === 'pager'));
    if (ranked.some(({node, rank}) => rank <= 1 && leadsElsewhere(node))) return [];
    const order = ({node, rank}) => rank + (node.closest('nav') || purpose(node) === 'pager' ? 0 : 0.5);
    return ranked
      .filter(({node}) => !leadsElsewhere(node) && !ranked.some(other => other.node !== node && node.contains(other.node)))
      .sort((left, right) => order(left) - order(right));
  }

  function pressMore() {
    all(CONTROLS).findLast(node => MORE.test(label(node)) && canPress(node) && !submits(node))?.click();
  }

  // Virtual lists, which hold only the rows that are in view

  let atFirst = [];  // each element with several children, and what they said before any scrolling
  let virtual = [];  // some of those, each with `gathered`: its rows, by what they say

  const rowKey = row => [row.textContent.trim(), ...[...row.querySelectorAll('a[href]')].map(link => link.href)].join('');
  const rowKeys = list => new Set([...list?.children ?? []].map(rowKey).filter(Boolean));

  function pathTo(node) {
    const parent = node.parentElement;
    return parent ? [...pathTo(parent), [...parent.children].indexOf(node)] : [];
  }

  // A script may have replaced the element itself.
  const current = ({node, path}) =>
    node.isConnected ? node : path.reduce((parent, index) => parent?.children[index], document.documentElement);

  function missingRows(list) {
    const now = rowKeys(current(list));
    return [...list.keys].filter(key => !now.has(key)).length;
  }

  function boxOf(node) {
    const scrolls = box => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
    while (node && node !== document.body && !scrolls(node)) node = node.parentElement ?? node.getRootNode().host;
    return node && node !== document.body ? node : document.scrollingElement;
  }

  const isAtEnd = box => box.scrollTop + box.clientHeight >= box.scrollHeight - 1;

  function gather(found) {
    const list = current(found);
    const box = boxOf(list), boxTop = box === document.scrollingElement ? 0 : box.getBoundingClientRect().top;
    for (const row of list?.children ?? []) {
      const top = row.getBoundingClientRect().top - boxTop + box.scrollTop;
      if (rowKey(row)) found.gathered.set(rowKey(row), {top, copy: row.cloneNode(true)});
    }
  }

  function serialise() {
    const root = document.documentElement, shadows = shadowRoots();
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
    const shell = root.cloneNode(false).outerHTML, end = shell.lastIndexOf('</');
    const inner = shadows.length && root.getHTML ? root.getHTML({shadowRoots: shadows}) : root.innerHTML;
    const parts = [document.body, ...shadows.flatMap(shadow => [...shadow.children])];
    const text = parts.map(part => part?.innerText ?? '').join('\n');
    return {html: doctype + shell.slice(0, end) + inner + shell.slice(end), text};
  }

  return {
    async start() {
      virtual = [];
      await this.toTop();
      atFirst = all('body, body *:not(select, svg, svg *)')
        .filter(node => node.childElementCount > 2)
        .map(node => ({node, path: pathTo(node), keys: rowKeys(node)}));
    },

    async toTop() {
      for (const box of scrollBoxes()) if (box.scrollTop) scrollTo(box, 0);
      await drawn();
    },

    async toEnd() {
      for (const box of scrollBoxes()) scrollTo(box, box.scrollHeight);
      pressMore();
      await drawn();
    },

    // One changed child is a clock, or holds the list. Of two that changed, one within the other, one is the list.
    hasLostRows() {
      const losses = atFirst.map(list => ({...list, lost: missingRows(list)})).filter(list => list.lost > 1);
      const areNested = (left, right) => left.path.every((index, depth) => index === (right.path[depth] ?? index));
      virtual = [];
      for (const list of losses.sort((left, right) => right.lost - left.lost)) {
        if (!virtual.some(other => areNested(list, other))) virtual.push({...list, gathered: new Map()});
      }
      return virtual.length > 0;
    },

    // For when the page is at its top again. Rows that stay away were replaced for another reason.
    hasRegainedRows() {
      const replaced = new Set(virtual.filter(list => missingRows(list) >= list.lost).map(list => list.node));
      atFirst = atFirst.filter(list => !replaced.has(list.node));
      virtual = virtual.filter(list => !replaced.has(list.node));
      return virtual.length > 0;
    },

    // Takes the rows in view, and scrolls on by a screen. At the end it presses "load more".
    async step() {
      virtual.forEach(gather);
      let moved = false;
      for (const box of new Set(virtual.map(list => boxOf(current(list))))) {
        const before = box.scrollTop;
        scrollTo(box, before + STEP_SHARE * Math.min(box.clientHeight, innerHeight));
        moved ||= box.scrollTop > before;
      }
      if (!moved) pressMore();
      await drawn();
      const fresh = virtual.map(list => [...rowKeys(current(list))].filter(key => !list.gathered.has(key)).length);
      // A list that still moves, and is the slowest to draw, decides whether to wait.
      const moving = fresh.filter((_, index) => !isAtEnd(boxOf(current(virtual[index]))));
      return {moved, fresh: moving.length ? Math.min(...moving) : Math.max(...fresh)};
    },

    // The page's HTML and text, with all the rows of its virtual lists.
    snapshot() {
      const lists = virtual.filter(list => current(list) && list.gathered.size);
      lists.forEach(gather);
      const own = lists.map(list => [...current(list).childNodes]);
      for (const list of lists) {
        current(list).replaceChildren();
        for (const row of [...list.gathered.values()].sort((left, right) => left.top - right.top)) current(list).append(row.copy);
      }
      const whole = serialise();
      lists.forEach((list, index) => current(list).replaceChildren(...own[index]));
      return whole;
    },

    // Presses the likeliest way to the page of this number, or with `attempt` a less likely one.
    async turnTo([number, attempt]) {
      virtual = [];
      const control = pagerControls(number)[attempt];
      if (!control) return false;
      forms.last = null;
      pressedSurePager = isSurelyPager(control.node, control.rank);
      if (!submits(control.node) || forms.letThrough(control.node.form)) control.node.click();
      await drawn();
      return true;
    },

    // What that press set off: the form of a 'pager', an 'other' form, or null.
    submittedForm() {
      const form = forms.last;
      if (!form) return null;
      return !forms.doesMoreThanPage(form) && (pressedSurePager || forms.hasPageField(form)) ? 'pager' : 'other';
    },
  };
}
