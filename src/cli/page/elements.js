/* Makes elements and figures, fills tables, and keeps the keyboard's focus while they are redrawn. */

/** @typedef {Record<string, string | number | boolean>} Attributes */
/** @typedef {Node | string} Content */

/** @param {string} selector */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @type {(holder: ParentNode, selector: string) => HTMLElement[]} */
const findAll = (holder, selector) => /** @type {HTMLElement[]} */ ([...holder.querySelectorAll(selector)]);

const field = (/** @type {string} */ selector) => /** @type {HTMLInputElement} */ (find(selector));

/**
 * The server's policy refuses a style as an attribute, and allows it as a property.
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'style') element.style.cssText = String(value);
    else element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Content[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Content[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * `key` is what keeps the focus on it when it is drawn again.
 * @type {(key: string, action: () => void, attributes: Attributes, ...children: Content[]) => HTMLElement}
 */
const button = (key, action, attributes, ...children) =>
  Object.assign(html('button', {type: 'button', 'data-key': key, ...attributes}, ...children), {onclick: action});

/* ---- Figures ---- */

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(Math.min(value, high), low);

/** @type {(values: Maybe[]) => number} */
const greatest = values => values.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);

/** @type {(steps: number[], units: string[], digits?: number) => (value: Maybe) => string} */
const scaled = (steps, units, digits) => value => {
  if (value === null) return '–';
  let unit = 0;
  for (; unit < steps.length && Math.abs(value) >= steps[unit] - 0.5; unit++) value /= steps[unit];
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${digits ? Number(value.toPrecision(digits)) : value.toFixed(decimals)} ${units[unit]}`;
};
const durations = (/** @type {number=} */ digits) => scaled([1000, 1000, 1000], ['ns', 'µs', 'ms', 's'], digits);
const sizes = (/** @type {number=} */ digits) => scaled(Array(4).fill(1024), ['B', 'KiB', 'MiB', 'GiB', 'TiB'], digits);
const duration = durations(), size = sizes();
const percent = (/** @type {Maybe} */ share) => (share === null ? '–' : `${(share * 100).toFixed(1)}%`);
const counting = new Intl.NumberFormat('en', {maximumFractionDigits: 1});
const count = (/** @type {Maybe} */ value) => (value === null ? '–' : counting.format(value));
const rate = (/** @type {number} */ value) => (value < 1 ? String(Number(value.toPrecision(2))) : count(value));
const exactDuration = (/** @type {number} */ ns) => (ns ? durations(7)(ns) : '0');
const framesText = (/** @type {Interval} */ [first, last]) =>
  (first === last ? `frame ${count(first)}` : `frames ${count(first)} to ${count(last)}`);
const capitalised = (/** @type {string} */ text) => text[0].toUpperCase() + text.slice(1);
const joined = (/** @type {unknown[]} */ parts, separator = '; ') => parts.filter(Boolean).join(separator);

/* ---- Small parts ---- */

const swatch = (/** @type {string} */ colour) => html('span', {class: 'swatch', style: `color:${colour}`});
const hue = (/** @type {number} */ index) => Math.round(222 + index * 137.5) % 360;

/** @param {Maybe} share */
function meter(share) {
  const level = html('i', {style: `width:${Math.min(share ?? 0, 1) * 100}%`});
  return html('span', {}, percent(share), html('span', {class: 'meter'}, level));
}

/**
 * A name that loses its middle where it does not fit, since names often differ only at their ends.
 * @param {string} text
 * @param {boolean} hasRoom  for both ends
 */
function nameText(text, hasRoom = true) {
  const letters = [...text], cut = hasRoom && letters.length > 14 ? letters.length - 10 : letters.length;
  return html('span', {class: 'name'}, html('span', {}, letters.slice(0, cut).join('')), letters.slice(cut).join(''));
}

/** @type {(text: string, remark?: string, ...before: Content[]) => HTMLElement} */
const nameCell = (text, remark = '', ...before) =>
  html('span', {class: 'cell', title: joined([text, remark], ' ')}, ...before, nameText(text), remark && html('small', {}, remark));

/** @type {(text: string, clientX: number, clientY: number) => void} */
function showTip(text, clientX, clientY) {
  const tip = find('#tip');
  tip.textContent = text;
  tip.hidden = !text;
  tip.style.left = `${clamp(clientX + 14, 0, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${clamp(clientY + 16, 0, innerHeight - tip.offsetHeight - 4)}px`;
}

const hideTip = () => (find('#tip').hidden = true);

/* ---- Focus ---- */

/**
 * Replaces what a holder has. If the focus was in it, that goes to the element with the same key, or to the first.
 * @param {HTMLElement} holder
 * @param {Content[]} children
 */
function redraw(holder, children) {
  const focused = /** @type {HTMLElement} */ (document.activeElement), hadFocus = focused !== holder && holder.contains(focused);
  holder.replaceChildren(...children);
  const keyed = findAll(holder, '[data-key]'), same = hadFocus ? keyed.find(each => each.dataset.key === focused.dataset.key) : null;
  (same?.matches('.item') ? same : keyed.find(each => each.matches('.item')))?.setAttribute('tabindex', '0');
  if (hadFocus) (same ?? keyed[0])?.focus({preventScroll: true});
}

/**
 * A button in a long list. The list is one stop for the Tab key, and the arrows move within it.
 * @type {typeof button}
 */
const item = (key, action, attributes, ...children) =>
  button(key, action, {...attributes, class: `item ${attributes.class ?? ''}`, tabindex: -1}, ...children);

/** @type {(from: HTMLElement, to: HTMLElement | undefined) => void} */
function moveFocus(from, to) {
  if (!to) return;
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

/** @param {KeyboardEvent} event */
function moveInTable(event) {
  const from = /** @type {HTMLElement} */ (event.target), body = from.closest('tbody');
  const step = {ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10}[event.key];
  if (!body || !step) return;
  event.preventDefault();
  const items = findAll(body, '.item');
  moveFocus(from, items[clamp(items.indexOf(from) + step, 0, items.length - 1)]);
}

/* ---- Lists ---- */

const ROWS_AT_A_TIME = 60;

/**
 * Fills a section's table, and hides the section if that is empty. A table that scrolls gets its rows as they come into
 * sight, so that ten thousand take no longer to draw than a few.
 * @template T
 * @param {string} section
 * @param {T[]} entries
 * @param {(entry: T) => Content[]} cells
 */
function listRows(section, entries, cells) {
  const body = find(`${section} tbody`), scroller = /** @type {HTMLElement} */ (body.closest('.scroll'));
  const rows = (/** @type {number} */ from, /** @type {number} */ to) =>
    entries.slice(from, to).map(entry => html('tr', {}, ...cells(entry).map(cell => html('td', {}, cell))));
  find(section).hidden = !entries.length;
  redraw(body, rows(0, Math.max(ROWS_AT_A_TIME, scroller.scrollTop ? body.children.length : 0)));
  scroller.onscroll = () => {
    if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight)
      body.append(...rows(body.children.length, body.children.length + ROWS_AT_A_TIME));
  };
}

/** @type {(section: string, tag: string, texts: string[]) => void} */
function listTexts(section, tag, texts) {
  find(section).hidden = !texts.length;
  find(`${section} > :last-child`).replaceChildren(...texts.map(text => html(tag, {}, text)));
}

/** @type {(section: string, ...parts: unknown[]) => void} */
const remark = (section, ...parts) => void (find(`${section} h2 small`).textContent = joined(parts));
