// Drives headless Chromium through its debugging pipe, with the mouse and key events that a person would cause.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {folder, skip, start, until} from './viewer.mjs';

const KEY_CODES = {
  Backspace: 8, Tab: 9, Enter: 13, Escape: 27, PageUp: 33, PageDown: 34, End: 35, Home: 36,
  ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};

/** What `evaluate` gives a function besides its own arguments. */
const HELPERS = `
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(element => element.textContent);
  const having = (selector, text = '') => all(selector).find(element => element.textContent.includes(text));`;

export function need(program) {
  if (spawnSync('sh', ['-c', `command -v ${program}`]).status) skip(`${program} is not installed`);
}

export async function openBrowser() {
  need('chromium');
  const chromium = start('chromium', [
    '--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--disable-smooth-scrolling',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--user-data-dir=${join(folder, 'profile')}`,
    '--remote-debugging-pipe', 'about:blank',
  ], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});

  const replies = new Map(), errors = [];
  let received = '', sessionId, lastId = 0;
  chromium.stdio[4].setEncoding('utf8').on('data', text => {
    const messages = (received + text).split('\0');
    received = messages.pop();
    for (const {id, method, params, result, error} of messages.map(message => JSON.parse(message))) {
      if (id) replies.get(id)(result, error);
      if (method === 'Runtime.exceptionThrown') errors.push(params.exceptionDetails.exception?.description);
      if (method === 'Log.entryAdded' && params.entry.level === 'error' && params.entry.source !== 'network') errors.push(params.entry.text);
    }
  });
  const send = (method, params = {}) => new Promise((resolve, reject) => {
    replies.set(++lastId, (result, error) => (error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result)));
    chromium.stdio[3].write(`${JSON.stringify({id: lastId, method, params, sessionId})}\0`);
  });
  const {targetId} = await send('Target.createTarget', {url: 'about:blank'});
  await send('Browser.setDownloadBehavior', {behavior: 'allow', downloadPath: folder});
  ({sessionId} = await send('Target.attachToTarget', {targetId, flatten: true}));
  await Promise.all([send('Runtime.enable'), send('Log.enable'), send('Emulation.setFocusEmulationEnabled', {enabled: true})]);

  async function evaluate(probe, ...values) {
    const expression = `(() => {${HELPERS} return (${probe})(...${JSON.stringify(values)});})()`;
    const {result, exceptionDetails} = await send('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true});
    assert.equal(exceptionDetails?.exception.description, undefined);
    return result.value;
  }

  /** Waits until the page has its answers. Any error on the page fails. */
  async function settle() {
    await until(() => {
      assert.deepEqual(errors, []);
      return evaluate(() => document.readyState === 'complete' && texts('#title')[0] && all('main')[0].ariaBusy !== 'true');
    }, 'the page is busy');
    assert.doesNotMatch(await evaluate(() => all('main, aside').map(part => part.innerHTML).join()), /NaN|undefined|Infinity/);
  }

  const mouse = (type, {x, y}, more) => send('Input.dispatchMouseEvent', {type, x, y, button: 'left', clickCount: 1, ...more});

  const page = {
    evaluate, settle, send,
    texts: selector => evaluate(selector => texts(selector), selector),
    view: async () => Object.fromEntries(new URLSearchParams(await evaluate(() => location.hash.slice(1)))),
    focused: () => evaluate(() => document.activeElement.id || document.activeElement.ariaLabel || document.activeElement.textContent),

    async show({width = 1280, height = 900, theme = 'light'} = {}) {
      await send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
      await send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: theme}]});
      await evaluate(() => new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    },

    async open(url) {
      for (const next of ['about:blank', url]) await send('Page.navigate', {url: next});
      await settle();
    },

    /** A point of the first element that has the text, as shares of its box, once that is in sight. */
    place: (selector, text, across = 0.5, down = 0.5) => evaluate((selector, text, across, down) => {
      const element = having(selector, text ?? '');
      element.scrollIntoView({block: 'nearest', inline: 'nearest'});
      const box = element.getBoundingClientRect();
      return {x: box.left + box.width * across, y: box.top + box.height * down};
    }, selector, text, across, down),

    hover: point => mouse('mouseMoved', point, {button: 'none'}),

    async drag(from, to) {
      await page.hover(from);
      await mouse('mousePressed', from);
      if (to !== from) await mouse('mouseMoved', to, {buttons: 1});
      await mouse('mouseReleased', to);
      await settle();
    },

    async click(target, text) {
      const point = typeof target === 'string' ? await page.place(target, text) : target;
      await page.drag(point, point);
    },

    /** Each is a character, or a name such as "Enter" or "Shift+Tab". */
    async press(...keys) {
      for (const chord of keys) {
        const key = chord.replace('Shift+', ''), text = key === 'Enter' ? '\r' : key in KEY_CODES ? undefined : key;
        const event = {key, windowsVirtualKeyCode: KEY_CODES[key], modifiers: key === chord ? 0 : 8};
        await send('Input.dispatchKeyEvent', {...event, type: 'keyDown', text});
        await send('Input.dispatchKeyEvent', {...event, type: 'keyUp'});
      }
      await settle();
    },

    /** Replaces what a field has. */
    async type(selector, text, ...keys) {
      await page.click(selector);
      await evaluate(() => document.activeElement.select());
      await page.press('Backspace', ...text, ...keys);
    },

    async screenshot(path) {
      writeFileSync(path, (await send('Page.captureScreenshot')).data, 'base64');
    },

    async close() {
      sessionId = undefined;
      send('Browser.close');
      await chromium.ended;
    },
  };
  await page.show();
  return page;
}

/** Each text in sight has the contrast that WCAG asks for, against the nearest background. */
export async function assertContrast(page) {
  const faint = await page.evaluate(() => {
    const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(value => value / 255)
      .map(value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
      .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    const behind = element => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.startsWith('rgba') ? behind(element.parentElement) : colour;
    };
    const hasText = element => [...element.childNodes].some(node => node instanceof Text && node.data.trim());
    return all('body *').filter(element => hasText(element) && element.getClientRects().length).filter(element => {
      const style = getComputedStyle(element);
      const pair = [element instanceof SVGElement ? style.fill : style.color, behind(element)].map(luminance);
      return Math.max(...pair) / Math.min(...pair) < 4.5 || style.opacity !== '1';
    }).map(element => element.textContent);
  });
  assert.deepEqual(faint, []);
}
