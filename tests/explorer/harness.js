/* What the explorer's tests share: one browser, one scratch folder, and recordings made once.
 * Every test also fails on a console message, an exception or a request for anything but its page. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { readRecordings } from '../../src/explorer/model/recording.js';
import { browserName, drawn, findBrowser, launch, load, newContext, VIEWPORT } from './browser.js';
import { RECIPES } from './recipes.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const build = resolve(root, process.env.BUILD ?? 'build');
const filter = new RegExp(
    `^${(process.argv[2] ?? '*').replaceAll('*', '.*').replaceAll('?', '.')}$`,
);

export const scratch = mkdtempSync(`${tmpdir()}/sect-explorer-`);
export const program = `${build}/tests/programs/explored`;
const programLines = readFileSync(`${root}/tests/programs/explored.c`, 'utf8').split('\n');

let browser;
let context;
after(async () => {
    await browser?.close();
    if (!process.env.KEEP_SCRATCH) rmSync(scratch, { recursive: true });
});

const IN_SCRATCH = { cwd: scratch, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity };

export function sect(...words) {
    return execFileSync(`${build}/bin/sect`, words, IN_SCRATCH);
}

export function sectJson(...words) {
    return JSON.parse(sect(...words, '--json'));
}

/** The number of the workload's first line that holds a text. */
export function lineWith(text) {
    return programLines.findIndex((line) => line.includes(text)) + 1;
}

/** Gives a shell a command as a user would paste it, and adds --json. */
export function shellJson(command) {
    const env = { ...process.env, PATH: `${build}/bin:${process.env.PATH}` };
    return JSON.parse(execFileSync('sh', ['-c', `${command} --json`], { ...IN_SCRATCH, env }));
}

function followRecipe(name) {
    mkdirSync(dirname(`${scratch}/${name}`), { recursive: true });
    const record = (words, settings) =>
        execFileSync(`${build}/bin/sect`, ['record', '-o', name, ...words], {
            ...IN_SCRATCH,
            env: { ...process.env, ...settings },
        });
    RECIPES[name](record, dirname(program), scratch);
}

/** Writes a page from the words of 'sect view', and first makes the usual recordings among them. */
export function pageOf(...words) {
    for (const name of words)
        if (RECIPES[name] && !existsSync(`${scratch}/${name}`)) followRecipe(name);
    const file = `${scratch}/${words.join('').replace(/\W/g, '')}.html`;
    /* Which cost a page opens on by itself depends on how busy the machine was. */
    const isOpen = words.some((word) => word.endsWith('.sect')) && !words.includes('--cost');
    if (!existsSync(file)) sect('view', ...words, ...(isOpen ? ['--cost', 'cpu'] : []), '-o', file);
    return file;
}

function addTest(name, body, options) {
    if (filter.test(`explorer/${name}`)) test(`explorer::${name}`, options, body);
}

/** A test that needs no browser, and so runs only beside the first. */
export function check(name, body, options = {}) {
    if (browserName === 'chromium') addTest(name, body, options);
}

/** A test whose body gets a tab, and a way to open a page in it. */
export function checkPage(name, body) {
    const skip = findBrowser()
        ? false
        : `there is no ${browserName}: install it, or set ${browserName.toUpperCase()}`;
    async function run(running) {
        browser ??= await launch();
        context ??= await newContext(browser);
        const page = context.pages()[0] ?? (await context.newPage());
        await page.setViewportSize(VIEWPORT);
        const faults = [];
        page.removeAllListeners();
        page.setDefaultTimeout(120_000);
        page.on('console', (message) => faults.push(`console: ${message.text()}`));
        page.on('pageerror', (error) => faults.push(error.stack));
        page.on(
            'request',
            (request) =>
                (request.isNavigationRequest() && request.url().startsWith('file:')) ||
                faults.push(`request: ${request.url()}`),
        );
        try {
            await body(page, (file, hash) => load(page, file, hash), running);
        } finally {
            assert.deepEqual(faults, []);
        }
    }
    addTest(name, run, { skip });
}

/** The page keeps costs to 7 digits. */
export function assertClose(actual, expected, what = '') {
    assert.ok(
        Math.abs(actual - expected) <= 2e-6 * Math.abs(expected) + 2e-9,
        `${what}: ${actual}, not ${expected}`,
    );
}

export async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
    await drawn(page);
}

export async function click(page, locator) {
    await locator.dispatchEvent('click');
    await drawn(page);
}

export function valueOf(page, selector) {
    return page.locator(selector).evaluate((node) => Number(node.value));
}

/** Every row of a scrolling list, as its texts and exact values by the cells' classes. */
export function rowsOf(page, list) {
    return page.locator(`.list.${list}`).evaluate(async (node) => {
        const rows = [];
        const start = node.scrollTop;
        for (let top = 0; top < node.scrollHeight; top += node.clientHeight) {
            node.scrollTop = top;
            node.dispatchEvent(new Event('scroll'));
            for (const row of node.querySelectorAll('.row')) {
                const cells = [...row.children].map((cell) => [
                    cell.classList.item(cell.classList.length - 1) ?? 'text',
                    cell.localName === 'data' ? Number(cell.value) : cell.textContent,
                ]);
                rows[row.ariaRowIndex - 1] = Object.fromEntries(cells);
            }
        }
        node.scrollTop = start;
        node.dispatchEvent(new Event('scroll'));
        return rows;
    });
}

/** The fields of the address, once it matches a pattern. */
export async function addressWith(page, pattern) {
    await page.waitForFunction((source) => new RegExp(source).test(location.hash), pattern.source);
    return new URLSearchParams((await page.evaluate(() => location.hash)).slice(1));
}

/** The tooltip's lines, with the pointer at a point. */
export async function tipAt(page, point) {
    await page.mouse.move(...point);
    await drawn(page);
    return page
        .locator('.tip')
        .evaluateAll((tips) =>
            tips
                .filter((tip) => !tip.hidden)
                .flatMap((tip) => [...tip.children].map((row) => row.innerText.replace('\n', ' '))),
        );
}

/** The recordings of a page, as the page itself reads them. */
export function readWholePage(file) {
    const found = readFileSync(file, 'utf8').matchAll(/class="recording">([^<]*)/g);
    return readRecordings([...found].map(([, text]) => text));
}

export async function readPage(file, index = 0) {
    return (await readWholePage(file))[index];
}
