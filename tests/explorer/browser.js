/* Opens pages in the system's Chromium or, with EXPLORER_BROWSER=firefox, in its Firefox. The tests
 * and the benchmark share it. */
import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import playwright from 'playwright-core';

export const VIEWPORT = { width: 1440, height: 900 };

const BROWSERS = {
    chromium: {
        programs: ['chromium', 'chromium-browser', 'google-chrome'],
        driver: playwright.chromium,
        options: { args: ['--disable-gpu'] },
    },
    /* Playwright's usual driver needs its own patched Firefox. This one speaks WebDriver BiDi. */
    firefox: {
        programs: ['firefox-esr', 'firefox'],
        driver: playwright._bidiFirefox,
        options: { channel: 'moz-firefox' },
    },
};

export const browserName = process.env.EXPLORER_BROWSER ?? 'chromium';
const { programs, driver, options } = BROWSERS[browserName];

/** The program that CHROMIUM or FIREFOX names, or the first on PATH; or undefined. */
export function findBrowser() {
    const places = process.env.PATH.split(':').flatMap((folder) =>
        programs.map((name) => `${folder}/${name}`),
    );
    return process.env[browserName.toUpperCase()] ?? places.find(existsSync);
}

export function launch() {
    return driver.launch({ executablePath: findBrowser(), ...options });
}

export function newContext(browser) {
    return browser.newContext({ viewport: VIEWPORT, offline: browserName === 'chromium' });
}

/** Resolves when the page has first been drawn. */
export async function load(page, file, hash = '') {
    await page.goto('about:blank');
    await page.goto(pathToFileURL(file).href + hash);
    await page.waitForSelector('footer .total, [role=alert]');
}

/** Resolves when what the last action changed has been drawn. */
export function drawn(page) {
    return page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(done))),
    );
}

/** A point of a strip: `along` is from 0 to 1, and `down` is in pixels. */
export async function pointOn(page, name, along, down = 10) {
    const axis = await page.locator('.ruler canvas').boundingBox();
    const strip = await page
        .locator('.strip', { has: page.getByTitle(name, { exact: true }) })
        .first()
        .boundingBox();
    return [axis.x + along * axis.width, strip.y + down];
}

export async function dragOver(page, name, from, to) {
    await page.mouse.move(...(await pointOn(page, name, from)));
    await page.mouse.down();
    await page.mouse.move(...(await pointOn(page, name, to)));
    await page.mouse.up();
    await drawn(page);
}

/** The driver of Firefox forgets a click before the next, so there the event is made in the page. */
export async function doubleClick(page, [x, y]) {
    if (browserName === 'chromium') await page.mouse.dblclick(x, y);
    else
        await page.evaluate(
            (at) =>
                document
                    .elementFromPoint(at.clientX, at.clientY)
                    .dispatchEvent(new MouseEvent('dblclick', { ...at, bubbles: true })),
            { clientX: x, clientY: y },
        );
    await drawn(page);
}

/** The text of the file that a click saves. The driver of Firefox sees no downloads, so there it is
 * taken as the page hands it over. */
export async function savedBy(page, button) {
    if (browserName === 'chromium') {
        const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
        return readFileSync(await download.path(), 'utf8');
    }
    return button.evaluate(
        (node) =>
            new Promise((done) => {
                URL.createObjectURL = (blob) => (done(blob.text()), '#');
                HTMLAnchorElement.prototype.click = () => {};
                node.click();
            }),
    );
}
